"""Labels that would be scored as something they are not."""

import re
from collections import Counter
from itertools import islice

from lexgraft.data.tasks.labels import count_labels, first_place
from lexgraft.data.tasks.splits import Example, Notes
from lexgraft.errors import UserError
from lexgraft.spec.tagging import OUTSIDE, is_marked, marks_spans, parse_tag, unreadable_tags

BETWEEN_CLASSES = re.compile(r"""[\s,;|\[\]'"]+""")
SECOND_TAG = re.compile(r".[|,;+ ][BI]-.")


def check_tags(
    splits: dict[str, list[Example]], metric: str | None, reference: list[str], notes: Notes
) -> None:
    """Span tags scored by accuracy look good, since most words are outside any span."""
    examples = [example for split in splits.values() for example in split]
    counts = count_labels(examples, "labels")
    trained = count_labels(splits.get("train", []), "labels") or Counter(reference) or counts
    if metric == "span_f1" or marks_spans(trained):
        _check_outside(examples, counts)
        odd = unreadable_tags(counts) or [tag for tag in counts if SECOND_TAG.search(tag)]
        if not metric and not any(is_marked(tag) for tag in trained if tag != "O"):
            notes.warnings.append(
                "Neighbouring words with one label other than O are scored as a span. If the "
                "labels mark no spans, set `metric: accuracy`."
            )
    elif _resembles_spans(trained) or all(map(str.isdecimal, counts)):
        odd = unreadable_tags(counts) or [tag for tag in counts if not is_marked(tag)] or [*counts]
    else:
        return
    if odd:
        numbers = all(map(str.isdecimal, counts))
        cause = "are numbers" if numbers else "cannot be read as span tags such as B-PER"
        example = "0: O, 1: B-PER, 2: I-PER" if numbers else f"{odd[0]}: O"
        raise UserError(
            f"{first_place(examples, 'labels', odd[0])}: the labels {', '.join(odd[:10])} {cause}. "
            f"Give their names, as in `label_map: {{{example}}}`, or set `metric: accuracy`."
        )


def _check_outside(examples: list[Example], counts: Counter[str]) -> None:
    """Words with no label are not scored, so a model that finds spans everywhere would do well."""
    blank = [example for example in examples for tag in example.row["labels"] if tag is None]
    if len(blank) > counts.total() and counts.keys().isdisjoint(OUTSIDE):
        raise UserError(
            f"{blank[0].place}: most words have no label, and none has O. If they lie outside the "
            """spans, set `label_map: {_: O, "": O}`. Otherwise set `metric: accuracy`."""
        )


def check_single_words(examples: list[Example]) -> None:
    """In a table with a sentence in each row, each sentence would be read as one word."""
    rows = (example.row for example in examples)
    pairs = (pair for row in rows for pair in zip(row["words"], row["labels"], strict=True))
    whole = [len(word.split()) == len(tag.split()) > 1 for word, tag in islice(pairs, 100)]
    if sum(whole) > max(1, len(whole) / 2):
        raise UserError(
            f"{examples[0].place}: each row holds a whole sentence, and a table for tagging has a "
            "word in each row. Save it as JSON lines or Parquet, or give the sentences and their "
            "tags as two files, with `lines: {words: ..., label: ...}`."
        )


def _resembles_spans(counts: Counter[str]) -> bool:
    parsed = {parse_tag(tag) for tag in counts if is_marked(tag)}
    goes_on = {kind for mark, kind in parsed if kind and mark in "IE"}
    opens = {kind for mark, kind in parsed if mark == "B"}
    return bool(opens & goes_on) or counts["O"] > counts.total() / 2


def check_single_classes(splits: dict[str, list[Example]], notes: Notes) -> None:
    """Each combination of labels in a cell would become a class of its own."""
    examples = [example for split in splits.values() for example in split]
    parts = {
        label: frozenset(filter(None, BETWEEN_CLASSES.split(label)))
        for label in count_labels(examples, "label")
    }
    spellings = Counter(parts.values())
    for label, own in parts.items():
        each_is_a_class = all(frozenset([part]) in spellings for part in own)
        if len(own) > 1 and (each_is_a_class or spellings[own] > 1):
            raise UserError(
                f"{first_place(examples, 'label', label)}: {label!r} holds several labels, and "
                "multi-label classification is not supported. Give each row one label with "
                "`label_map`, or, if each combination is a class, list them under `labels`."
            )
    if parts.keys() == {"-1", "0", "1"}:
        notes.warnings.append(
            "Read -1 as a class. If it stands for no label, set `label_map: {-1: null}`."
        )
