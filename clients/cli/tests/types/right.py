"""Passes mypy, and runs against world.json with rules.lua."""

import asyncio
import sys
from typing import get_args

import world_types
from world_types import Frame, Position, Row, World

import worldd


def plain(client: worldd.Client) -> None:
    client.step()


def write(world: World) -> int:
    ann = world.call("entity.get", entity="ann")["components"]
    gold: str = ann["Every"]["gold"]
    assert gold == "-5" and ann["Every"]["owner"] is None and ann["Every"]["tint"][1] / 2 == 0.25
    ship: int = world.call("entity.spawn", once=True, components={
        "Position": ann["Position"], "Frozen": True, "Likes": ["ann"], "ChildOf": "ann", "Odd": "line\nend",
        "Every": {"gold": 3, "owner": "ann", "tint": (1, 2, 3), "extra": {"a": None}},
        "None": {"class": 1, "__x": 2}, "position": {"z": 1}, "Patch": {"w": 1}, "World": {},
    })["entity"]
    world.call("entity.set", entity="ann", components=ann)
    world.call("entity.remove", entity=ship, components=["Frozen"])
    world.call("entity.link", entity=ship, relation="Likes", target=ship)
    world.call("batch.spawn", count=2, columns={"Health": [1, 2]})
    world.call("resource.set", name="Score", value={"blue": 4})
    world.call("resource.set", name="Health", value=4)
    assert world.call("resource.get", name="Score")["value"]["blue"] == 4
    assert world.call("resource.list")["resources"]["Score"]["red"] == 2
    for odd in get_args(world_types.Odd):
        world.call("entity.set", entity=ship, components={"Odd": odd})
    assert len(get_args(world_types.Odd)) == 11
    return ship


def read(world: World, ship: int) -> None:
    seen: list[Position] = []

    def added(entity: int, data: Row) -> None:
        seen.append(data["Position"])

    def framed(frame: Frame) -> None:
        assert frame.resources["Score"]["red"] == 2 and frame.mirror[ship]["Position"]["x"] == 1

    stream = world.subscribe("Position", added=added, frame=framed, resources=["Score"],
                             changed=lambda entity, data: data["Position"]["y"])
    assert [data["Position"] for data in stream.mirror.values()] == seen and len(seen) == 3
    assert len(stream.mirror.column("Position", "x")) == 3
    stream.unsubscribe()
    spec = {"select": {"place": {"read": "Position"}}}
    rows = world.call("query.run", query=spec)["rows"]
    assert world.subscribe(spec).mirror[ship]["place"] == rows[2]["data"]["place"]
    assert world.call("query.run", query="Name")["rows"][0]["data"]["Name"].upper() == "ANN"
    assert world.call("query.single", query="Name")["data"]["Name"] == "ann"
    assert world.call("query.single", query="Mood", optional=True) is None
    assert world.call("query.count", query="Name") == {"count": 1}


async def play() -> None:
    async with await world_types.connect_async(sys.argv[1]) as world:
        assert await world.procedure("buy", {"item": "potion", "count": 2}, from_="ann") == "potion"
        stream = await world.subscribe("Name, Health")
        assert [data["Health"] for _, data in stream.mirror.items()] == [4]
        assert world.send_input({"fire": True}) == 1


with world_types.connect(sys.argv[1], timeout=60) as client:
    read(client, write(client))
    assert client.procedure("buy", {"item": "sword"}, from_="ann", once=True) == "sword"
    assert client.procedure("rest") is None and client.procedure("3d.go-to:x") is None
    assert client.procedure("3d_go_to_x", {"class": "mage"}) == "mage"
    plain(client)
asyncio.run(play())
print("done")
