"""Parallel text: sentences and their translations."""

from typing import Any, Literal, Self

from pydantic import model_validator

from lexgraft.config.files import File, Files, is_long_form
from lexgraft.config.layout import Column, RowLayout


class ParallelCorpus(RowLayout):
    """Two line-aligned files, or files of pairs. A plain path is short for `{pairs: path}`."""

    l1: File | None = None
    """Sentences in the encoder's language, one per line."""
    l2: File | None = None
    """Their translations, line by line."""
    pairs: Files | None = None
    """A table, TMX, JSON lines or Parquet, with both sentences in each row."""
    columns: dict[Literal["l1", "l2"], Column] | None = None
    """The sentences' columns in `pairs`: a name, a language code or a number from 1, as in `{l1:
    en, l2: es}`. By default the source is the column named after it, or else the first. With `l1`
    and `l2`, the number of a tab-separated column in each."""
    format: Literal["csv", "tsv", "jsonl", "squad", "parquet", "tmx"] | None = None
    """Of `pairs`. By default inferred from the suffix, or else `tsv`."""

    @model_validator(mode="before")
    @classmethod
    def _as_pairs(cls, value: Any) -> Any:
        return value if is_long_form(value, cls) else {"pairs": value}

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (bool(self.l1), bool(self.l2)) != (not self.pairs, not self.pairs):
            raise ValueError("give either `pairs`, or both `l1` and `l2`")
        for name in ("format", "header", "quoting", "where"):
            if not self.pairs and getattr(self, name) is not None:
                raise ValueError(f"`{name}` applies to `pairs`, not to line-aligned files")
        numbers = [column for column in (self.columns or {}).values() if isinstance(column, int)]
        if not self.pairs and self.columns is not None and len(numbers) != 2:
            raise ValueError("for line-aligned files, `columns` takes a number for `l1` and `l2`")
        return self
