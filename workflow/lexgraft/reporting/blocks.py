"""What the page is made of. The template tells blocks apart by `kind`."""

from dataclasses import dataclass, field
from typing import Any, ClassVar


@dataclass
class Heading:
    kind: ClassVar[str] = "heading"
    text: str
    finding: str = ""
    """Stands under the heading, and again in the summary that opens the page."""
    anchor: str = ""
    opens_page: bool = True
    """False where an overview stands for it in that summary."""


@dataclass
class Text:
    kind: ClassVar[str] = "text"
    text: str
    is_caution: bool = False


@dataclass
class Figure:
    kind: ClassVar[str] = "figure"
    name: str
    caption: str
    png: bytes
    pdf: bytes


@dataclass
class Table:
    kind: ClassVar[str] = "table"
    name: str
    caption: str
    rows: list[dict[str, Any]]
    """Unrounded, for the CSV file. A row may lack a column."""
    shown: list[dict[str, Any]] | None = None
    """For the page and LaTeX, where those differ from `rows` in more than rounding."""
    folded: bool = False
    columns: dict[str, str] | None = None
    """Those for the page and LaTeX, each with the title to show. By default all, as they are."""


@dataclass
class Word:
    text: str
    gold: str
    predicted: str


@dataclass
class Examples:
    """Predictions, each a sentence of labelled words or a whole text as one `Word`."""

    kind: ClassVar[str] = "examples"
    caption: str
    examples: list[list[Word]]


Block = Heading | Text | Figure | Table | Examples


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
