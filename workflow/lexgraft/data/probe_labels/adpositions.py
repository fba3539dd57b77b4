"""Adposition supersenses, from STREUSLE's CoNLL-U-Lex files."""

from lexgraft.data.readers.conllu import Sentence
from lexgraft.errors import UserError

COLUMNS = 19
MULTIWORD = 10
SUPERSENSES = {"role": 13, "function": 14}


def supersenses(sentence: Sentence, which: str) -> list[str | None]:
    """None for all but adpositions of one word."""
    if any(len(row) < COLUMNS for row in sentence.rows):
        raise UserError(f"{sentence.place}: CoNLL-U-Lex has {COLUMNS} columns, and this has fewer")
    column = SUPERSENSES[which]
    return [
        row[column] if row[column].startswith("p.") and row[MULTIWORD] == "_" else None
        for row in sentence.rows
    ]
