"""What query.csv should make of rows that are known to be right."""

import csv
import io
import itertools
import json
import math
from collections.abc import Iterator

from schema import Json


def is_join(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def line_count(rows: Json) -> int:
    return sum(math.prod(line_count(value) or 1 for value in row["data"].values() if is_join(value)) for row in rows)


def lines(rows: Json, path: str = "") -> Iterator[dict[str, Json]]:
    """Each from heading to value, without the cells of what is absent."""
    for row in rows:
        own, joins = {path + "entity": row["entity"]}, []
        for slot, value in row["data"].items():
            if is_join(value):
                joins.append(list(lines(value, f"{path}{slot}.")) or [{}])
            elif isinstance(value, dict):
                own.update({f"{path}{slot}.{field}": item for field, item in value.items()})
            elif value is not None:
                own[path + slot] = value
        for parts in itertools.product(*joins):
            yield {heading: value for part in (own, *parts) for heading, value in part.items()}


def stands_for(cell: str, value: Json) -> bool:
    return isinstance(value, str) and cell in (value, "'" + value) or json.loads(cell) == value


def expect_csv(text: str, rows: Json) -> None:
    told = list(csv.DictReader(io.StringIO(text, newline=""), strict=True))
    for cells, values in zip(told, lines(rows), strict=True):
        assert all(stands_for(cells[heading], value) for heading, value in values.items()), (cells, values)
        assert not any(cell for heading, cell in cells.items() if heading not in values), (cells, values)
