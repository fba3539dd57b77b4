"""Turn records into the rows of each task type. A function returns None for a row it drops."""

import re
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


MISPLACED = "questions whose answer is not at its offset"
AMBIGUOUS = "questions with no offset whose answer is not in the context exactly once"


def qa_row(record: Record, dropped: Counter[str]) -> Row:
    """A context is never cleaned, since that would move its answers."""
    question, context = record.text("question"), record.cell("context")
    if not question or not context.strip():
        dropped[EMPTY_TEXT] += 1
        return None
    given = [str(item) for item in listed(record.values.get("answer")) if str(item).strip()]
    if not given:
        dropped["questions with no answer"] += 1
        return None
    if "span" in record.values:
        spans = word_span(record, context, given[0])
    else:
        spans = character_spans(record, context, given)
    if not spans:
        dropped[MISPLACED if record.values.keys() & {"span", "start"} else AMBIGUOUS] += 1
        return None
    dropped["further answers that are not at their offset"] += len(given) - len(spans)
    return {
        "id": record.cell("id").strip(),
        "question": question,
        "context": context,
        "answers": [context[start:end] for start, end in spans],
        "starts": [start for start, _ in spans],
    }


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def whole_number(value: Any, record: Record) -> int:
    if not (match := re.fullmatch(r"\s*(-?\d+)(?:\.0+)?\s*", str(value))):
        raise UserError(f"{record.place}: the position {value!r} is not a whole number")
    return int(match[1])


def character_spans(record: Record, context: str, answers: list[str]) -> list[tuple[int, int]]:
    if "start" in record.values:
        starts = [whole_number(start, record) for start in listed(record.values["start"])]
    else:
        answers = [answer.strip() for answer in answers]
        starts = [context.find(answer) if context.count(answer) == 1 else -1 for answer in answers]
    spans = []
    for answer, start in zip(answers, starts, strict=False):
        exact = answer if context.startswith(answer, start) else answer.strip()
        if start >= 0 and context.startswith(exact, start):
            spans.append((start, start + len(exact)))
    return spans


def word_span(record: Record, context: str, answer: str) -> list[tuple[int, int]]:
    """`span` is the first and the last word, counted from 0."""
    value = record.values["span"]
    numbers = [
        whole_number(n, record)
        for n in (value.split() if isinstance(value, str) else listed(value))
    ]
    if len(numbers) != 2:
        raise UserError(f"{record.place}: a span is a first and a last word, not {value!r}")
    words = [match.span() for match in re.finditer(r"\S+", context)]
    if not 0 <= numbers[0] <= numbers[1] < len(words):
        return []
    start, end = words[numbers[0]][0], words[numbers[1]][1]
    same = re.sub(r"\W", "", context[start:end]) == re.sub(r"\W", "", answer)
    return [(start, end)] if same else []
