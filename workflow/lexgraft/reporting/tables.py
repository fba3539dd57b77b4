"""A table as cells of text, as CSV and as LaTeX."""

import csv
import io
import math
import re
from dataclasses import dataclass
from typing import Any

from lexgraft.reporting.blocks import Table
from lexgraft.reporting.wording import show

NUMERIC = re.compile(r"[-−+<\d.,%() ]*(to [-−+\d.,%() ]+)?")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row these would be read as arguments of the line break before.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
        "ρ": r"$\rho$",
        "\n": " ",
        "\r": " ",
    }
)


@dataclass
class Column:
    title: str
    cells: list[str]

    @property
    def is_numeric(self) -> bool:
        return all(NUMERIC.fullmatch(cell) for cell in self.cells)

    @property
    def style(self) -> str:
        """Its class on the page. Only long text may wrap."""
        if self.is_numeric:
            return "number"
        return "long" if any(len(cell) > 24 or "\n" in cell for cell in self.cells) else "short"


def own_titles(table: Table) -> list[str]:
    """Of the columns that the page could show."""
    return _titles(table.shown or table.rows)


def shown_columns(table: Table) -> list[Column]:
    """Rounded, and without the columns that are blank throughout."""
    rows = table.shown or table.rows
    titles = table.columns or {title: title for title in own_titles(table)}
    columns = [
        Column(shown, _cells([row.get(key) for row in rows])) for key, shown in titles.items()
    ]
    return [column for column in columns if any(column.cells)] or columns


def as_csv(table: Table) -> bytes:
    titles, text = _titles(table.rows), io.StringIO()
    lines: list[list[Any]] = [titles, *([row.get(title) for title in titles] for row in table.rows)]
    csv.writer(text).writerows([_csv_cell(cell) for cell in line] for line in lines)
    return text.getvalue().encode()


def as_latex(table: Table) -> bytes:
    """A `tabular` for the booktabs package."""
    columns = shown_columns(table)
    header, *body = [
        " & ".join(map(_latex, line)) + r" \\"
        for line in zip(*([column.title, *column.cells] for column in columns), strict=True)
    ]
    alignment = "".join("r" if column.is_numeric else "l" for column in columns)
    lines = [f"% {_latex(table.caption)}", rf"\begin{{tabular}}{{{alignment}}}"]
    lines += [r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
    return "\n".join(lines).encode()


def _latex(text: str) -> str:
    """Two hyphens in a row would be set as a dash."""
    return re.sub("-(?=-)", "-{}", text.translate(LATEX))


def _titles(rows: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(title for row in rows for title in row))


def _cells(values: list[Any]) -> list[str]:
    floats = [value for value in values if isinstance(value, float) and math.isfinite(value)]
    are_counts = all(value.is_integer() for value in floats) and max(floats, default=0) > 1
    return [_cell(value, are_counts) for value in values]


def _cell(value: Any, is_count: bool) -> str:
    if isinstance(value, float):
        return show(value, like=math.inf if is_count else None)
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else value


def _csv_cell(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS):
        return "'" + value
    return "" if isinstance(value, float) and math.isnan(value) else value
