"""mypy reports each line that is marked, and no other."""

import file_types
import player_types
import world_types


def blocking(world: world_types.World, stream: world_types.Stream) -> None:
    world.call("entity.spwan")  # wrong
    world.call("entity.spawn", components={"Positon": {}})  # wrong
    world.call("entity.spawn", components={"Position": {"z": 1}})  # wrong
    world.call("entity.set", entity=1, components={"Health": "full"})  # wrong
    world.call("entity.set", entity=1, components={"Mood": "walk"})  # wrong
    world.call("entity.set", entity=1, components={"Frozen": False})  # wrong
    world.call("batch.spawn", count=1, columns={"Helth": [1]})  # wrong
    world.call("entity.remove", entity=1, components=["Frozn"])  # wrong
    world.call("entity.link", entity=1, relation="Health", target=2)  # wrong
    world.call("entity.get", entity=1)["components"]["Positon"]  # wrong
    world.call("entity.get", entity=1)["components"]["Every"]["gold"] + 1  # wrong
    world.call("query.run", query="Position")["rows"][0]["data"]["Position"]["z"]  # wrong
    world.call("query.single", query="Health", optional=True)["entity"]  # wrong
    world.call("resource.get", name="Scor")  # wrong
    world.call("resource.get", name="Score")["value"]["green"]  # wrong
    world.call("resource.set", name="Score", value={"green": 1})  # wrong
    world.procedure("by", {"item": "sword"})  # wrong
    world.procedure("buy")  # wrong
    world.procedure("buy", {"count": 1})  # wrong
    world.procedure("buy", {"item": "sword", "cuont": 1})  # wrong
    world.procedure("buy", {"item": "shield"})  # wrong
    world.procedure("rest", {"hours": 1})  # wrong
    world.send_input({"fier": True})  # wrong
    world.subscribe("Position", added=lambda entity, data: data["Position"]["z"])  # wrong
    world.subscribe("Position", frame=lambda frame: frame.mirror[1]["Positon"])  # wrong
    stream.mirror[1]["Positon"]  # wrong
    stream.mirror.column("Position", "z")  # wrong
    stream.resources["Scor"]  # wrong
    world_types.connect(wrold="main")  # wrong
    with world_types.connect() as entered:
        entered.procedure("by")  # wrong


async def with_asyncio() -> None:
    async with await world_types.connect_async() as world:
        await world.procedure("by")  # wrong
        await world.call("entity.spawn", components={"Positon": {}})  # wrong
        (await world.subscribe("Position")).mirror[1]["Positon"]  # wrong


def from_a_file(world: file_types.World) -> None:
    world.procedure("any", {"thing": 1})
    world.send_input({"any": 1})
    world.call("entity.spawn", components={"Positon": {}})  # wrong


def as_a_player_without_rights(world: player_types.World) -> None:
    world.procedure("buy", {"item": "sword"})  # wrong
    world.call("entity.get", entity=1)["components"]["Health"]  # wrong
