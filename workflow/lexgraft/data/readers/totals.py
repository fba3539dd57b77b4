"""The row of totals under a spreadsheet's table."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

Row = tuple[int, list[str]]
TITLE = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)
NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")


def without_totals(
    rows: Iterable[Row], again: Iterable[Row], dropped: Counter[str]
) -> Iterator[Row]:
    """`Total` is also a word, so the row has to be the last, and its numbers have to add up.

    `again` is a second reading of the file, which is started only if there are sums to check.
    """
    held: list[Row] = []
    first = 0
    for row in rows:
        first = first or row[0]
        opening = next(filter(None, map(str.strip, row[1])), "")
        if opening:
            yield from held
            held = []
        if held or TITLE.fullmatch(opening):
            held.append(row)
        else:
            yield row
    if held and _adds_up(held[0][1], (cells for at, cells in again if first <= at < held[0][0])):
        dropped["rows of totals"] += 1
    else:
        yield from held


def _adds_up(last: list[str], above: Iterable[list[str]]) -> bool:
    totals = _numbers(last)
    if not totals or len(totals) != sum(bool(cell.strip()) for cell in last) - 1:
        return False
    sums: dict[int, float] = {}
    count = 0
    for cells in above:
        count += any(map(str.strip, cells))
        sums |= {at: sums.get(at, 0) + value for at, value in _numbers(cells).items()}
    # Under a column of text, a spreadsheet gives the number of rows. Sums may be rounded.
    return count > 1 and all(
        total == count or math.isclose(total, sums.get(at, math.nan), rel_tol=1e-3)
        for at, total in totals.items()
    )


def _numbers(cells: list[str]) -> dict[int, float]:
    found = enumerate(NUMBER.fullmatch(cell.strip()) for cell in cells)
    return {at: float(match[0].replace(",", ".")) for at, match in found if match}
