"""Turn records into the rows of each task type. A function returns None for a row it drops."""

from collections import Counter
from typing import Any

from lexgraft.corpora.readers.fields import Record
from lexgraft.errors import UserError
from lexgraft.study.schema.layout import spell

Row = dict[str, Any] | None
EMPTY_TEXT = "rows with an empty text"


def cell(record: Record, role: str) -> str:
    value = record.values.get(role)
    if isinstance(value, list | dict):
        raise UserError(f"{record.place}: `{role}` should be one value, not a list")
    return "" if value is None else str(spell(value))


def text(record: Record, role: str) -> str:
    value = record.values.get(role)
    whole = " ".join(map(str, value)) if isinstance(value, list) else cell(record, role)
    return " ".join(whole.replace("\ufeff", "").split())


def per_word(record: Record, role: str) -> list[str]:
    value = record.values.get(role)
    items = value.split() if isinstance(value, str) else value
    if not isinstance(items, list):
        raise UserError(f"{record.place}: `{role}` should be a list with an item for each word")
    return ["" if item is None else str(spell(item)) for item in items]


def tagging_row(record: Record, dropped: Counter[str]) -> Row:
    words, labels = per_word(record, "words"), per_word(record, "label")
    if len(words) != len(labels):
        raise UserError(f"{record.place}: {len(words)} words but {len(labels)} labels")
    if not words:
        dropped[EMPTY_TEXT] += 1
        return None
    return {"words": words, "labels": labels}


def parsing_row(record: Record, dropped: Counter[str]) -> Row:
    if (row := tagging_row(record, dropped)) is None:
        return None
    heads = per_word(record, "heads")
    if len(heads) != len(row["words"]):
        raise UserError(f"{record.place}: {len(row['words'])} words but {len(heads)} heads")
    for number, head in enumerate(heads, 1):
        if not head.isdecimal() or int(head) > len(heads) or int(head) == number:
            raise UserError(f"{record.place}: word {number} has the head {head!r}")
    return {"words": row["words"], "heads": [*map(int, heads)], "relations": row["labels"]}


def classification_row(record: Record, dropped: Counter[str]) -> Row:
    pair = text(record, "text_pair") if "text_pair" in record.values else None
    row = {"text": text(record, "text"), "text_pair": pair, "label": cell(record, "label")}
    if "" in (row["text"], pair):
        dropped[EMPTY_TEXT] += 1
        return None
    return row


def minimal_pair_row(record: Record, dropped: Counter[str]) -> Row:
    good, bad = text(record, "good"), text(record, "bad")
    if not good or not bad or good == bad:
        dropped["pairs of equal sentences" if good and bad else EMPTY_TEXT] += 1
        return None
    return {"good": good, "bad": bad, "kind": text(record, "kind") or "all"}
