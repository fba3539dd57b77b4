"""Two words, each marked in a sentence of its own, as in WiC and SCWS."""

import re
from typing import Any

from lexgraft.data.readers.fields import Record
from lexgraft.errors import UserError

MARKED = re.compile(r"(.*?)<b>(.+?)</b>(.*)", re.DOTALL)


def word_pair(record: Record) -> dict[str, Any]:
    words, first = marked_word(record, "text", 1)
    other_words, second = marked_word(record, "text_pair", 2)
    return {"words": words, "other_words": other_words, "first": [first], "second": [second]}


def marked_word(record: Record, role: str, side: int) -> tuple[list[str], int]:
    """The sentence's words and the index of the marked one."""
    text = record.cell(role)
    start, end = record.cell(f"start{side}"), record.cell(f"end{side}")
    positions = re.fullmatch(r"(\d+)-(\d+)", record.cell("positions").strip())
    if positions and int(positions[side]) < len(text.split()):
        return text.split(), int(positions[side])
    if start.isdecimal() and end.isdecimal() and int(end) <= len(text):
        before, word, after = text[: int(start)], text[int(start) : int(end)], text[int(end) :]
    else:
        before, word, after = match.groups() if (match := MARKED.fullmatch(text)) else ("", "", "")
    if not word.strip():
        raise UserError(
            f"{record.place}: no word of `{role}` is marked. Put it in <b> and </b>, or give "
            f"`positions`, or `start{side}` and `end{side}`, that lie within the sentence"
        )
    return [*before.split(), word.strip(), *after.split()], len(before.split())
