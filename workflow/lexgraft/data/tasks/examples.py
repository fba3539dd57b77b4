"""Turn records into the rows of each task type. A function returns None for a row it drops."""

from collections import Counter
from typing import Any

from lexgraft.data.readers.fields import Record
from lexgraft.errors import UserError

Row = dict[str, Any] | None
EMPTY_TEXT = "rows with an empty text"


def tagging_row(record: Record, dropped: Counter[str]) -> Row:
    words, labels = record.per_word("words"), record.per_word("label")
    if len(words) != len(labels):
        raise UserError(f"{record.place}: {len(words)} words but {len(labels)} labels")
    if not any(words):
        dropped[EMPTY_TEXT] += 1
        return None
    return {"words": words, "labels": labels}


def parsing_row(record: Record, dropped: Counter[str]) -> Row:
    if (row := tagging_row(record, dropped)) is None:
        return None
    heads = record.per_word("heads")
    if len(heads) != len(row["words"]):
        raise UserError(f"{record.place}: {len(row['words'])} words but {len(heads)} heads")
    for number, head in enumerate(heads, 1):
        if not head.isdecimal() or int(head) > len(heads) or int(head) == number:
            raise UserError(f"{record.place}: word {number} has the head {head!r}")
    return {"words": row["words"], "heads": [*map(int, heads)], "relations": row["labels"]}


def classification_row(record: Record, dropped: Counter[str]) -> Row:
    pair = record.text("text_pair") if "text_pair" in record.values else None
    row = {"text": record.text("text"), "text_pair": pair, "label": record.cell("label")}
    if "" in (row["text"], pair):
        dropped[EMPTY_TEXT] += 1
        return None
    return row


def minimal_pair_row(record: Record, dropped: Counter[str]) -> Row:
    good, bad = record.text("good"), record.text("bad")
    if not good or not bad or good == bad:
        dropped["pairs of equal sentences" if good and bad else EMPTY_TEXT] += 1
        return None
    return {"good": good, "bad": bad, "kind": record.text("kind") or "all"}
