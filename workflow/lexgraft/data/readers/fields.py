"""What the readers of rows share: a record, and how a column is found by name or number."""

import difflib
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lexgraft.config.layout import Column
from lexgraft.errors import UserError
from lexgraft.spec.formats import spell

NAME_COLUMNS = "Say what to read with `column` for text, or with `columns` for a task."
# A list of all the words of a very long line would take twenty times its size.
SPLIT_AT_ONCE = 100_000
STRETCH = re.compile(rf".{{1,{SPLIT_AT_ONCE}}}\S*", re.DOTALL)


@dataclass(slots=True)
class Record:
    place: str
    """`file:line`, for messages."""
    values: dict[str, Any]
    """By field."""
    document: str | None = None
    written: str | None = None
    """A treebank's sentence as running text, where its words spell something else."""

    def cell(self, role: str) -> str:
        value = self.values.get(role)
        # A column file may repeat its sentence's label beside every word.
        if isinstance(value, list) and all(item == value[0] for item in value):
            value = value[0] if value else None
        if isinstance(value, list | dict):
            hint = ". Multi-label classification is not supported." * (role == "label")
            raise UserError(f"{self.place}: `{role}` should be one value, not a list{hint}")
        return "" if value is None else str(spell(value))

    def text(self, role: str) -> str:
        """As running text, which a list of words also gives."""
        value = self.values.get(role)
        if isinstance(value, str):
            return squeeze(value)
        return squeeze(" ".join(map(str, value)) if isinstance(value, list) else self.cell(role))

    def per_word(self, role: str) -> list[str]:
        value = self.values.get(role)
        items = value.split() if isinstance(value, str) else value
        if not isinstance(items, list):
            raise UserError(f"{self.place}: `{role}` should be a list with an item for each word")
        # Interned, since words and labels recur all through a corpus.
        return [
            "" if item is None else sys.intern(squeeze(str(spell(item))) or item) for item in items
        ]


@dataclass
class Wanted:
    """The fields to read, each with the columns that may hold it, in order of preference."""

    columns: dict[str, Sequence[Column]]
    optional: set[str] = field(default_factory=set)

    def locate(self, names: Sequence[str]) -> dict[str, int]:
        """The position of each field that is among these columns."""
        keys = [name_key(name) for name in names]
        found = {}
        for role, columns in self.columns.items():
            for column in columns:
                if isinstance(column, int) and column <= len(names):
                    found[role] = column - 1
                elif isinstance(column, str) and column in names:
                    found[role] = names.index(column)
                elif isinstance(column, str) and name_key(column) in keys:
                    found[role] = keys.index(name_key(column))
                if role in found:
                    break
        return found

    def missing(self, found: Iterable[str]) -> list[str]:
        present = {*found, *self.optional}
        return [role for role in self.columns if role not in present]

    def complaint(self, names: Sequence[str]) -> str:
        """Why these columns will not do."""
        role = self.missing(self.locate(names))[0]
        column = self.columns[role][0]
        if isinstance(column, int):
            return f"column {column} is asked for, and there are only {len(names)}"
        shown = [name.strip()[:30] for name in names[:30]]
        near = difflib.get_close_matches(column, shown, n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        return f"no column {column!r} among {', '.join(map(repr, shown))}.{hint}"

    def by_name(self) -> bool:
        """Whether the fields cannot be found without a header."""
        return any(isinstance(self.columns[role][0], str) for role in self.missing([]))


def squeeze(text: str) -> str:
    """With composed accents, single spaces between words, none around, and no byte-order mark."""
    text = text.replace("\ufeff", "")
    if len(text) > SPLIT_AT_ONCE:
        stretches = (" ".join(match[0].split()) for match in STRETCH.finditer(text))
        return unicodedata.normalize("NFC", " ".join(filter(None, stretches)))
    return unicodedata.normalize("NFC", " ".join(text.split()))


def name_key(name: str) -> str:
    """`Text pair`, ` text_pair ` and `TEXT-PAIR` name one column."""
    return "".join(name.split()).replace("_", "").replace("-", "").replace("\ufeff", "").casefold()
