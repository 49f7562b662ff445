"""Worlds that have a past. The Godot add-on's tests use them too."""

from contextlib import contextmanager

from harness import Daemon
from scenario_runner import SHARED

ADMIN = [{"token": "secret", "role": "admin"}]


def tick(daemon, entity, **components):
    """Writes the components, removes those that are None, and steps."""
    written = {name: value for name, value in components.items() if value is not None}
    daemon.call("entity.set", entity=entity, components=written)
    daemon.call("entity.remove", entity=entity, components=list(components.keys() - written.keys()))
    daemon.call("world.step")


def five_ticks(daemon):
    """Returns an entity whose Health has been the tick's number."""
    daemon.call("world.configure", retain=3600, dt=0.001)
    hero = daemon.spawn(Name="hero")
    for health in range(1, 6):
        tick(daemon, hero, Health=health)
    return hero


@contextmanager
def with_a_gap(folder):
    """Gives a daemon that lacks tick 2, in which an entity lost its Position, and that entity."""
    flags = ["--data", str(folder / "data"), "--retain", "3600"]
    with Daemon(folder, components=SHARED["components"], flags=flags) as daemon:
        hero = daemon.spawn()
        files = [set()]
        for written in {"Health": 1, "Position": {}}, {"Position": None}, {"Health": 3}:
            tick(daemon, hero, **written)
            daemon.process.terminate()
            daemon.process.wait()
            daemon.stop()
            files.append({path for path in (folder / "data/past").rglob("*") if path.is_file()})
            for path in files[2] - files[1] if len(files) == 4 else ():
                path.unlink()
            daemon.start()
        yield daemon, hero


@contextmanager
def with_a_hider(folder):
    """Gives a daemon, a player's token, and an entity that the player did not see at tick 2."""
    with Daemon(folder, ADMIN, SHARED["components"], ["--retain", "3600"]) as daemon:
        player, hider = daemon.spawn(), daemon.spawn()
        rights = {"entity": player, "read": ["Health"], "sees": "Health > 0", "past": 3600}
        token = daemon.call("auth.issue", **rights)["token"]
        for health in 1, 0, 3:
            tick(daemon, hider, Health=health)
        yield daemon, token, hider
