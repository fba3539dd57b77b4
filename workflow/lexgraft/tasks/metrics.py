"""Scores of labels against gold labels, as fractions."""

from collections.abc import Sequence

from lexgraft.spec.tagging import parse_tag


def accuracy(gold: Sequence[object], predicted: Sequence[object]) -> float:
    return sum(a == b for a, b in zip(gold, predicted, strict=True)) / len(gold)


def _f1(gold: set[object], predicted: set[object]) -> float:
    return 2 * len(gold & predicted) / max(1, len(gold) + len(predicted))


def label_f1(gold: Sequence[object], predicted: Sequence[object], label: object) -> float:
    def places(labels: Sequence[object]) -> set[object]:
        return {index for index, found in enumerate(labels) if found == label}

    return _f1(places(gold), places(predicted))


def spans(tags: Sequence[str]) -> list[tuple[str, int, int]]:
    """Kind, first word and one past the last of each span, as conlleval reads IOB and IOBES."""
    found: list[tuple[str, int, int]] = []
    open_kind = None
    for index, tag in enumerate(tags):
        mark, kind = parse_tag(tag)
        if mark in ("I", "E") and kind == open_kind:
            found[-1] = (kind, found[-1][1], index + 1)
        elif mark != "O":
            found.append((kind, index, index + 1))
        open_kind = kind if mark in ("B", "I") else None
    return found


def span_f1(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> float:
    def everywhere(sentences: Sequence[Sequence[str]]) -> set[object]:
        return {(index, span) for index, tags in enumerate(sentences) for span in spans(tags)}

    return _f1(everywhere(gold), everywhere(predicted))
