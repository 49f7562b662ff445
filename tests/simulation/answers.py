"""Asks one question by every method that takes it, and holds the answers against the model."""

from collections.abc import Callable
from random import Random

from driver import ALWAYS, NEVER, seen
from generate_queries import Queries
from model import World
from model_csv import expect_csv, line_count
from model_groups import expect_groups, groups
from model_order import expect_sequence
from model_queries import rows
from schema import Json
from wording import Text, with_names

Call = Callable[..., Json]  # From a method and its params to the result.


def question(queries: Queries, query: Json) -> Json:
    """A query alone, with a ranking or with an aggregate, as `stream.subscribe` takes them."""
    roll = queries.chance.random()
    return {"query": query, **(queries.ranking() if roll < 0.3 else
                               {"aggregate": queries.aggregate()} if roll < 0.55 else {})}


def reword(chance: Random, asked: Json, as_text: bool, names: World | None = None) -> Json:
    """The same question for the wire. Its entities may go by the names that they have in that world."""
    if names and chance.random() < 0.5:
        asked = with_names(asked, names)
    seen["texts"] += as_text
    return {**asked, "query": Text(chance).query(asked["query"])} if as_text else asked


def check_explanation(explanation: Json, matched: int, indexes: int) -> None:
    assert explanation["matched"] == matched, (explanation, matched)
    used = {index["kind"] for index in explanation["indexes"]} & {"region", "value"}
    assert not (used and indexes == NEVER), explanation
    if indexes == ALWAYS:
        seen.update(f"uses of a {kind} index" for kind in used)
    seen["answers without indexes"] += indexes == NEVER


def check_groups(call: Call, world: World, asked: Json, worded: Json) -> None:
    told = call("query.aggregate", query=worded["query"], **worded["aggregate"])["groups"]
    expected = groups(world, rows(world, asked["query"]), asked["aggregate"])
    assert [tuple(group["key"]) for group in told] == list(expected), (told, expected)
    expect_groups({tuple(group["key"]): group["values"] for group in told}, expected, asked["aggregate"])
    seen["groups"] += len(told)


def check_rows(chance: Random, call: Call, world: World, asked: Json, worded: Json, indexes: int | None = None) -> None:
    matches = rows(world, asked["query"])
    if "limit" in asked and chance.random() < 0.3:  # Only a stream needs it.
        asked, worded = ({key: part for key, part in each.items() if key != "limit"} for each in (asked, worded))
    told = call("query.run", **worded)["rows"]
    expect_sequence(world, matches, asked, [row["entity"] for row in told])
    for row in told:
        assert row["data"] == matches[row["entity"]], (row, matches[row["entity"]])
    if len(told) % 2 and line_count(told) < 200:
        expect_csv(call("query.csv", **worded)["text"], told)
    assert call("query.count", query=worded["query"]) == {"count": len(matches)}
    if indexes is not None:
        check_explanation(call("query.explain", **worded), len(told), indexes)
    if matches:
        index, (entity, data) = chance.choice(list(enumerate(matches.items())))
        assert call("query.at", query=worded["query"], index=index) == {"entity": entity, "data": data}
    seen["ordered rows" if "order" in asked else "rows"] += len(told)


def check_answers(chance: Random, call: Call, world: World, asked: Json, worded: Json,
                  indexes: int | None = None) -> None:
    """`asked` is for the model, and `worded` is the same for the wire. Without `indexes`, nothing is explained."""
    try:
        if "aggregate" in asked:
            check_groups(call, world, asked, worded)
        else:
            check_rows(chance, call, world, asked, worded, indexes)
    except AssertionError as failure:
        failure.add_note(f"asking {worded}")
        raise
