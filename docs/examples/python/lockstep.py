"""Drops balls in lock step, in a world of its own, and records every tick in a NumPy file."""

import argparse
import sys

import numpy

import worldd

WORLD = "lockstep"
STEP_SECONDS = 1 / 60
GRAVITY = 9.81
BOUNCE = 0.8


def spawn_balls(world: worldd.Client, count: int) -> None:
    for name in "Position", "Velocity":
        world.call("component.define", name=name, fields={"x": "f32", "y": "f32"})
    random = numpy.random.default_rng(1)
    world.call("batch.spawn", count=count, columns={
        "Position": {"x": random.uniform(-10, 10, count), "y": random.uniform(1, 10, count)},
        "Velocity": {"x": random.normal(0, 1, count), "y": numpy.zeros(count)},
    })


def advance(world: worldd.Client, balls: worldd.Mirror) -> None:
    """Reads this tick from the mirror, writes the next, and steps."""
    speed = balls.column("Velocity", "y") - GRAVITY * STEP_SECONDS
    x = balls.column("Position", "x") + balls.column("Velocity", "x") * STEP_SECONDS
    y = balls.column("Position", "y") + speed * STEP_SECONDS
    world.call("batch.set", entities=balls.entities(), columns={
        "Position": {"x": x, "y": abs(y)},
        "Velocity": {"y": numpy.where(y < 0, -BOUNCE * speed, speed)},
    })
    world.step()


def simulate(world: worldd.Client, balls: int, ticks: int, path: str) -> None:
    recorded_ticks, xs, ys = [], [], []

    def record(frame: worldd.Frame) -> None:
        order = frame.mirror.entities().argsort()
        recorded_ticks.append(frame.tick)
        xs.append(frame.mirror.column("Position", "x")[order])
        ys.append(frame.mirror.column("Position", "y")[order])

    spawn_balls(world, balls)
    # A tick waits for a lossless stream, so no two ticks are merged into one frame.
    stream = world.subscribe("Position, Velocity", frame=record, lossless=True)
    for _ in range(ticks):
        advance(world, stream.mirror)
    numpy.savez(path, tick=recorded_ticks, x=xs, y=ys)
    print(f"recorded ticks {recorded_ticks[0]} to {recorded_ticks[-1]} of {balls} balls")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the .npz file to write")
    parser.add_argument("--server", default="127.0.0.1:7373", metavar="HOST:PORT")
    parser.add_argument("--balls", type=int, default=1000)
    parser.add_argument("--ticks", type=int, default=600)
    options = parser.parse_args()
    if options.balls < 1:
        parser.error("--balls must be at least 1")
    with worldd.connect(options.server, world=WORLD) as world:
        world.call("world.create", world=WORLD, rate=0, dt=STEP_SECONDS)
        try:
            simulate(world, options.balls, options.ticks, options.output)
        finally:
            world.call("world.drop", world=WORLD)


if __name__ == "__main__":
    try:
        main()
    except (worldd.WorlddError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
