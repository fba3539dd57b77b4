"""How a tagging task is scored, and what a span tag says."""

import re
from collections.abc import Iterable
from functools import cache

# The marks of IOB, IOE, IOBES, BILOU, BMES and BMEWO, by the one of IOBES that they stand for.
SPELLINGS = {
    "B": "b begin start",
    "I": "i m inside middle",
    "E": "e l end last",
    "S": "s u w single unit",
}
MARKS = {name: mark for mark, names in SPELLINGS.items() for name in names.split()}
OUTSIDE = ("O", "o", "0")
_MARK = f"(?P<mark>{'|'.join(MARKS)})"
MARK_FIRST = re.compile(rf"{_MARK}[\W_](?P<kind>.+)", re.IGNORECASE)
MARK_LAST = re.compile(rf"(?P<kind>.+)[\W_]{_MARK}", re.IGNORECASE)
# A number, or a letter that is set apart as a mark would be.
NOT_A_KIND = re.compile(r"-?\d+|.|[^\W_][\W_].*|.*[\W_][^\W\d_]")


@cache
def parse_tag(tag: str) -> tuple[str, str]:
    """The IOBES mark and the kind. A bare `PER` is read as `I-PER`, and a bare `B` has no kind."""
    if tag in OUTSIDE:
        return "O", ""
    if match := MARK_FIRST.fullmatch(tag) or MARK_LAST.fullmatch(tag):
        return MARKS[match["mark"].lower()], match["kind"]
    return (MARKS[tag.lower()], "") if len(tag) == 1 and tag.lower() in MARKS else ("I", tag)


def is_marked(tag: str) -> bool:
    return parse_tag(tag)[1] != tag


def unreadable_tags(labels: Iterable[str]) -> list[str]:
    """Those that would give wrong spans."""
    tags = sorted(set(labels))
    plain = [tag for tag in tags if not is_marked(tag)]
    odd = [tag for tag in plain if NOT_A_KIND.fullmatch(tag)]
    # `BPER` beside `IPER` has a mark that nothing sets apart.
    odd += [tag for tag in plain if tag[0] == "B" and f"I{tag[1:]}" in plain]
    if any(MARK_LAST.fullmatch(tag) and not MARK_FIRST.fullmatch(tag) for tag in tags):
        odd += [tag for tag in tags if MARK_FIRST.fullmatch(tag)]
    return odd


def marks_spans(labels: Iterable[str]) -> bool:
    """Whether all labels are span tags of one scheme."""
    labels = set(labels)
    tags = labels.difference(OUTSIDE)
    if unreadable_tags(labels):
        return False
    if not any(map(is_marked, tags)):
        return "O" in labels
    if not all(map(is_marked, tags)):
        return False
    marks, kinds = zip(*map(parse_tag, tags), strict=True)
    # Without kinds, letters such as `L` and `U` are as likely to be classes.
    return any(kinds) or ("B" in marks and len(labels) > 1) or {"I", "O"} <= labels


def tagging_metric(metric: str | None, positive_label: str | None, labels: Iterable[str]) -> str:
    """The metric in force, given the labels of the training data."""
    if positive_label is not None:
        return "label_f1"
    return metric or ("span_f1" if marks_spans(labels) else "accuracy")
