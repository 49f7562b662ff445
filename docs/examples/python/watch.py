"""Follows a world with asyncio, and prints where its entities are: watch.py [HOST:PORT]"""

import asyncio
import sys

import worldd.aio


def report(frame: worldd.Frame) -> None:
    if frame.mirror:
        x, y = frame.mirror.column("Position", "x"), frame.mirror.column("Position", "y")
        print(f"tick {frame.tick}: {len(x)} entities around ({x.mean():.2f}, {y.mean():.2f})")


async def main(address: str = "127.0.0.1:7373") -> None:
    async with await worldd.aio.connect(address) as world:
        await world.subscribe("Position", frame=report)
        await world.run()


if __name__ == "__main__":
    try:
        asyncio.run(main(*sys.argv[1:2]))
    except (worldd.WorlddError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        pass
