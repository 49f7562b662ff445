"""What must hold of cluster.py's cluster once it has settled."""

from collections import Counter, defaultdict

from cluster_clients import BANKS, CONTENDED, Write
from driver import seen
from schema import Json

Marks = dict[str, dict[int, Json]]  # By world and entity.
LIVE, SNAPSHOT = 2, 1  # An EntryState, and a LogKind.
LEAST_LOG_BYTES = 128 << 10  # That any world may have, however small it is.


def check_writes(writes: list[Write], marks: Marks) -> None:
    found = defaultdict(list)
    for world in BANKS:
        for entity, mark in marks[world].items():
            found[mark["kind"], mark["op"]].append((world, entity))
    ids = Counter((write.world, write.entity) for write in writes if write.entity)
    assert max(ids.values(), default=1) == 1, f"an id was given out twice: {ids.most_common(1)}"
    for write in writes:
        if write.world not in BANKS or write.kind == "despawn":
            continue
        places = found[write.kind, write.op]
        despawn = write.despawn.outcome if write.despawn else "refused"
        is_orphan = write.kind == "ephemeral" and not (write.author and write.author.is_open)
        if write.outcome == "refused" or despawn == "done" or is_orphan:
            assert not places, f"this should not be there: {write}"
        elif write.outcome == "done" and despawn == "refused":
            assert places, f"an acknowledged write is lost: {write}"
            assert places == [(write.world, write.entity)], f"{write} is at {places}"
        else:
            assert len(places) <= 1, f"this happened twice: {write}"
            seen["unanswered writes that happened"] += len(places)
        if write.kind == "ring":
            assert len(found["rang", write.op]) == len(places), f"the timer of {write}"


def marks_of(marks: Marks, world: str, kind: str) -> list[Json]:
    return [mark for mark in marks[world].values() if mark["kind"] == kind]


def check_books(marks: Marks, world: str, books: Json) -> None:
    moved = sum(mark["number"] for mark in marks_of(marks, world, "transfer"))
    assert (books["left"], books["right"]) == (-moved, moved), (world, books, moved)


def check_messages(marks: Marks, worlds: dict[str, Json]) -> None:
    """Also that a script's world is there if and only if its transaction is, until it ends itself."""
    living = {}
    for world in BANKS:
        heard, expected = defaultdict(list), {}
        for mark in sorted(marks_of(marks, world, "heard"), key=lambda mark: int(mark["text"].split()[1])):
            sender = mark["text"].split()[0]
            heard[sender if sender in BANKS else mark["op"]].append(mark["number"])
        for sender in BANKS:
            if count := sum(mark["text"] == world for mark in marks_of(marks, sender, "tell")):
                expected[sender] = list(range(1, count + 1))
        for mark in marks_of(marks, world, "make"):
            expected[mark["op"]] = [1, 2, 3] if mark["number"] else [1, 2]
            seen["last messages"] += mark["number"]
            if not mark["number"]:
                living[mark["text"]] = mark["op"]
        wrong = {key: (heard.get(key), expected.get(key)) for key in [*heard, *expected]
                 if heard.get(key) != expected.get(key)}
        assert not wrong, f"what {world} has heard, and should have: {wrong}"
    made = {name: info["args"]["op"] for name, info in worlds.items() if name not in ["main", *BANKS, *CONTENDED]}
    assert made == living, (made, living)


def check_name(writes: list[Write], info: Json, sightings: set[int]) -> None:
    """For the writes of one contended name, and the world that has it in the end, if any."""
    creates = [write for write in writes if write.kind != "drop"]
    drops = [write for write in writes if write.kind == "drop" and write.outcome != "refused"]
    last = info and info["args"]["op"]
    for create in creates:
        assert create.outcome != "refused" or create.op not in sightings | {last}, f"this was refused: {create}"
        if create.outcome != "done":
            continue
        later = [write for write in writes if write.outcome == "done" and write.begun > create.ended]
        assert create.op != last or not later, f"{create} has outlived {later[0]}"
        if create.op != last and create.kind != "create in memory":
            gone_by = min((write.ended for write in later), default=float("inf"))
            assert any(drop.ended > create.begun and drop.begun < gone_by for drop in drops), f"{create} was lost"


def check_owners(census: list[Json], names: list[str], lists: list[Json]) -> None:
    """`lists` are the nodes' answers to node.list."""
    owners = sorted((line["owns"], f"n{line['node']}") for line in census if "owns" in line)
    assert [world for world, _ in owners] == sorted(names), f"not each of {names} has one owner: {owners}"
    for listed in lists:
        assert not listed["unowned"], listed
        assert sorted((world, node["name"]) for node in listed["nodes"] for world in node["worlds"]) == owners, listed


def check_remains(census: list[Json]) -> None:
    """Long after the last client has gone."""
    assert not [line for line in census if "copies" in line], [line for line in census if "copies" in line]
    sizes = {line["owns"]: line["bytes"] for line in census if "owns" in line}
    logged = [line for line in census if "logs" in line]
    assert not [line for line in logged if line["logs"] not in sizes], [x for x in logged if x["logs"] not in sizes]
    for world, size in sizes.items():
        lines = [line for line in logged if line["logs"] == world]
        assert [line["state"] for line in lines if line["state"]] == [LIVE], lines
        assert sum(line["bytes"] for line in lines) <= 4 * size + LEAST_LOG_BYTES, (world, size, len(lines))
