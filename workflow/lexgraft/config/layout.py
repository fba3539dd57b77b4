"""How the rows and columns of a user's file are laid out."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, PositiveInt, StrictStr

from lexgraft.config.base import Settings, as_list
from lexgraft.spec.formats import spell

RecordFormat = Literal["text", "conllu", "columns", "csv", "tsv", "jsonl", "squad", "parquet"]
Column = StrictStr | PositiveInt


Label = Annotated[str, BeforeValidator(spell)]


class RowLayout(Settings):
    header: bool | list[str] | None = None
    """Whether a table has a header row, or the names of the columns of one that has none. By
    default it is the first row that holds the columns asked for."""
    quoting: bool | None = None
    """Whether `"` encloses cells. By default it does in CSV, and in TSV only if the whole file
    keeps to the rules of CSV quoting."""
    where: dict[str, Annotated[list[Label], BeforeValidator(as_list)]] | None = None
    """Keep only the rows whose column or CoNLL-U comment has one of these values, as in
    `{meta::genre: [news, voyage]}`. `*` stands for any text."""
