"""Two words, each marked in a sentence of its own, as in WiC and SCWS."""

import re

from lexgraft.data.readers.fields import Record, squeeze
from lexgraft.data.tasks.examples import EMPTY_TEXT, Row, whole_number
from lexgraft.data.tasks.splits import Notes
from lexgraft.data.word_splitting import SEGMENT
from lexgraft.errors import UserError

MARKED = re.compile(r"<b>(.+?)</b>", re.DOTALL | re.IGNORECASE)
CUT_WORD = (
    "Some offsets fall inside a word, which is then read in pieces. They have to count the "
    "characters of the sentence as it stands, from 0, and end after the word. The first is at "
)


def word_pair_row(record: Record, notes: Notes) -> Row:
    if not record.text("text") or not record.text("text_pair"):
        notes.dropped[EMPTY_TEXT] += 1
        return None
    words, first = marked_word(record, "text", 1, notes)
    other_words, second = marked_word(record, "text_pair", 2, notes)
    row = {"words": words, "other_words": other_words, "first": [first], "second": [second]}
    return row | {"labels": [record.cell("label")]}


def marked_word(record: Record, role: str, side: int, notes: Notes) -> tuple[list[str], int]:
    """The sentence's words and the index of the marked one."""
    words = record.text(role).split()
    positions = re.fullmatch(r"(\d+)[- ](\d+)", record.text("positions"))
    if positions and int(positions[side]) < len(words):
        return words, int(positions[side])
    before, word, after = map(squeeze, around_mark(record, role, side, notes))
    if not word:
        raise UserError(
            f"{record.place}: no word of `{role}` is marked. Put it in <b> and </b>, or give "
            f"`positions`, or `start{side}` and `end{side}`, that lie within the sentence"
        )
    return [*before.split(), word, *after.split()], len(before.split())


def around_mark(record: Record, role: str, side: int, notes: Notes) -> list[str]:
    """The text before, in and after the mark. It is cut before it is cleaned, as offsets count."""
    raw = record.values[role]
    text = raw if isinstance(raw, str) else record.text(role)
    offsets = [record.cell(f"{name}{side}").strip() for name in ("start", "end")]
    if all(offsets):
        start, end = (whole_number(offset, record) for offset in offsets)
        if 0 <= start < end <= len(text):
            # Not an error, since a stem may be marked without its affixes.
            bounds = {0, *(segment.end() for segment in SEGMENT.finditer(text))}
            if not {start, end} <= bounds and not any(CUT_WORD in old for old in notes.warnings):
                notes.warnings.append(f"{CUT_WORD}{record.place}: {text[start:end]!r}.")
            return [text[:start], text[start:end], text[end:]]
    parts = MARKED.split(text)
    if len(parts) > 3:
        raise UserError(f"{record.place}: `{role}` has several words in <b> and </b>. Mark one")
    return parts if len(parts) == 3 else [text, "", ""]
