"""Compares the worlds, as they end up, with what the clients were told."""

import collections
import contextlib
import time

from deployment import RECOVERY_S, until
from wire import Refused
from workload import ACCOUNTS, BANKS, GOLD, WORLDS


def write_to(client, world):
    """A write that is answered, after which this connection sees all that came before."""
    return client.call("entity.set", world=world, entity="probe", create=True, components={})


def read_worlds(node):
    """The rows of every world, by name."""
    with contextlib.closing(node.connect(timeout_s=10)) as client:
        for world in WORLDS:
            write_to(client, world)
        worlds = {}
        for world in client.call("world.list")["worlds"]:
            try:
                worlds[world["name"]] = client.rows(world=world["name"])
            except Refused as error:
                if error.kind != "UnknownWorld":
                    raise
                return None  # A drop that its client gave up on has arrived.
        return worlds


def in_turn(rows, component):
    """The op and the value of each entity that has this component, in the order in which they were made."""
    return sorted(((row["Op"], row[component]) for row in rows.values() if component in row),
                  key=lambda pair: pair[1]["turn"])


def check_writes(history, worlds):
    made = collections.defaultdict(list)
    for world in WORLDS:
        for entity, row in worlds[world].items():
            history.see_id(world, entity, row.get("Op"), "the last read")
            if "Op" in row and "Received" not in row:
                made[row["Op"]].append((world, entity, row))
    despawns = {op.undoes: op for op in history.ops.values() if op.kind == "despawn"}
    for op in history.ops.values():
        found, despawn = made.pop(op.number, []), despawns.get(op.number)
        if len(found) > 1:
            yield "write repeated", f"{op} happened {len(found)} times: {found}"
        elif found and op.outcome == "refused":
            yield "refused write happened", f"{op} left {found}"
        elif found and despawn and despawn.outcome == "done":
            yield "write lost", f"{despawn} was acknowledged, and {found} is there"
        elif op.outcome == "done" and not op.undoes and (found or not despawn):
            kept = [{"entity": entity, "room": row.get("Room"), **row.get("Transfer", row.get("Sent", {}))}
                    for world, entity, row in found if world == op.world]
            if not kept or not op.result.items() <= kept[0].items():
                yield "write lost", f"{op} was acknowledged with {op.result}, and the world has {kept}"
    for number, found in made.items():
        yield "write invented", f"nobody asked for op {number}: {found}"


def check_gold(history, worlds):
    for bank in BANKS:
        rows, replayed = worlds[bank], dict.fromkeys(ACCOUNTS, GOLD)
        for number, transfer in in_turn(rows, "Transfer"):
            replayed[transfer["payer"]] -= transfer["amount"]
            replayed[transfer["payee"]] += transfer["amount"]
            if replayed[transfer["payer"]] < 0:
                yield "totals wrong", f"op {number} in {bank} spent gold that was not there"
        gold = {row["Name"]: row["Gold"] for row in rows.values() if "Gold" in row}
        if gold != replayed:
            yield "totals wrong", f"{bank} has {gold}, and its transfers give {replayed}"
        turns = sorted(value["turn"] for kind in ("Transfer", "Sent", "Received") for _, value in in_turn(rows, kind))
        if turns != list(range(1, len(turns) + 1)):
            yield "totals wrong", f"the turns of {bank} have a gap or a repeat"


def check_messages(history, worlds):
    for sender in BANKS:
        for receiver in BANKS:
            sent = [(op, value["turn"]) for op, value in in_turn(worlds[sender], "Sent") if value["to"] == receiver]
            handled = [(op, value["number"]) for op, value in in_turn(worlds[receiver], "Received")
                       if value["sender"] == sender]
            same = next((index for index, pair in enumerate(zip(sent, handled)) if pair[0] != pair[1]),
                        min(len(sent), len(handled)))
            if sent != handled:
                yield ("waiting" if same == len(handled) else "messages wrong",
                       f"after {same} messages, {sender} sent {sent[same:same + 3]} "
                       f"and {receiver} handled {handled[same:same + 3]}, as (op, number)")


def check_rooms(history, worlds):
    opened = {row["Room"]: row["Op"] for row in worlds["main"].values() if "Room" in row}
    drops = {op.world: op.outcome for op in history.ops.values() if op.kind == "drop"}
    for room in sorted({*opened, *worlds} - set(WORLDS)):
        welcomes = [row["Op"] for row in worlds.get(room, {}).values()]
        if room not in opened:
            yield "worlds wrong", f"{room} exists, and no call that stands made it"
        elif room not in worlds:
            if room not in drops:
                yield "waiting", f"{room}, which op {opened[room]} made, does not exist"
        elif drops.get(room) == "done":
            yield "waiting", f"{room} exists, and its drop was acknowledged"
        elif welcomes != [opened[room]]:
            yield "messages wrong" if welcomes else "waiting", f"op {opened[room]}'s {room} has welcomed {welcomes}"


def check_mirrors(watchers, worlds):
    for watcher in watchers:
        seen, rows = dict(watcher.rows), worlds[watcher.world]
        if wrong := [entity for entity in {*seen, *rows} if seen.get(entity) != rows.get(entity)]:
            yield "waiting", (f"{watcher} differs in {len(wrong)} entities: it has {seen.get(wrong[0])} "
                              f"for {wrong[0]}, and the world {rows.get(wrong[0])}")


def check(history, node, watchers=()):
    """Reports what is wrong once the worlds are at rest. What is "waiting" gets time to come right."""
    deadline, before = time.monotonic() + RECOVERY_S, None
    while True:
        worlds = until("a read of every world", lambda: read_worlds(node))
        is_late = time.monotonic() > deadline
        if worlds == before or is_late:  # Read one by one, they might not fit together if they still changed.
            problems = [problem for part in (check_writes, check_gold, check_messages, check_rooms)
                        for problem in part(history, worlds)] + list(check_mirrors(watchers, worlds))
            if is_late or not problems or any(kind != "waiting" for kind, _ in problems):
                for problem in problems:
                    history.report(*problem)
                return
        before = worlds
        time.sleep(0.2)
