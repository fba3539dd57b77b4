"""How a tagging task is scored."""

import re
from collections.abc import Iterable

SPAN_TAG = re.compile(r"O|[BIES]-.+")


def tagging_metric(metric: str | None, positive_label: str | None, labels: Iterable[str]) -> str:
    """The metric in force, given the labels of the training data."""
    if positive_label is not None:
        return "label_f1"
    spans = all(SPAN_TAG.fullmatch(label) for label in labels)
    return metric or ("span_f1" if spans else "accuracy")
