"""How the rows and columns of a user's file are laid out."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, PositiveInt, StrictStr, model_validator

from lexgraft.config.base import Settings, as_list
from lexgraft.config.files import Encoding, with_encoding
from lexgraft.spec.formats import spell

RecordFormat = Literal[
    "text", "conllu", "columns", "csv", "tsv", "jsonl", "squad", "parquet", "tmx"
]
Column = StrictStr | PositiveInt


Label = Annotated[str, BeforeValidator(spell)]


class RowLayout(Settings):
    header: bool | list[str] | None = None
    """Whether a table has a header row, or else its column names. By default the header is the
    first row with the requested columns."""
    quoting: bool | None = None
    """Whether `"` encloses cells. By default it does in CSV, and in a TSV file that follows CSV's
    quoting rules throughout."""
    where: dict[str, Annotated[list[Label], BeforeValidator(as_list)]] | None = None
    """Keep only the rows whose column or CoNLL-U comment has one of these values, as in
    `{meta::genre: [news, voyage]}`. `*` stands for any text."""
    encoding: Encoding | None = None
    """Of text files that are not UTF-8, such as `latin-1`, `cp1251` or `utf-16`."""

    @model_validator(mode="after")
    def _hand_encoding_to_files(self) -> Self:
        """Inner levels are validated first, so the innermost wins."""
        if self.encoding:
            vars(self).update(with_encoding(vars(self), self.encoding))
        return self
