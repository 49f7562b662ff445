"""What the clients asked for, were told and saw. Any thread may add to it."""

import collections
import dataclasses
import datetime
import itertools
import json


def now():
    return datetime.datetime.now(datetime.timezone.utc).strftime("%H:%M:%S.%f")[:-3]


@dataclasses.dataclass
class Op:
    """One write. Its `outcome` is "done", "refused" if it surely did not happen, or else "unknown"."""

    number: int
    kind: str
    world: str
    method: str = ""
    params: dict = None
    undoes: int = None  # The op whose entity it despawns, or whose room it drops.
    outcome: str = "unknown"
    result: dict = None
    tries: list = dataclasses.field(default_factory=list)

    def __str__(self):
        return f"op {self.number} ({self.kind} in {self.world})"


class History:
    def __init__(self):
        self.ops, self.numbers, self.problems, self.journal = {}, itertools.count(1), [], []
        self.ids, self.counts = {}, collections.Counter()

    def begin(self, kind, world):
        op = Op(next(self.numbers), kind, world)
        self.ops[op.number] = op
        return op

    def note(self, text):
        self.journal.append(f"{now()} {text}")

    def report(self, kind, text):
        self.problems.append((kind, f"{now()} {text}"))

    def see_id(self, world, entity, number, witness):
        """Somebody saw that this op's entity has this id."""
        first, first_witness = self.ids.setdefault((world, entity), (number, witness))
        if first != number:
            self.report("id given twice", f"{entity} in {world} was op {first}'s for {first_witness}, "
                                          f"and op {number}'s for {witness}")

    def save(self, folder):
        (folder / "ops.jsonl").write_text("".join(json.dumps(vars(op)) + "\n" for op in self.ops.values()))
        (folder / "journal.txt").write_text("".join(f"{line}\n" for line in self.journal))
        (folder / "problems.txt").write_text("".join(f"{kind}: {text}\n" for kind, text in self.problems))
