"""Give a task's labels one spelling across its files and languages."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lexgraft.config.task_base import LabelledTask, Layout
from lexgraft.data.readers.fields import squeeze
from lexgraft.data.tasks.splits import Example, Notes
from lexgraft.errors import UserError
from lexgraft.spec.splits import own_splits, parts_of
from lexgraft.spec.tagging import MARK_FIRST, is_marked, marks_spans, parse_tag

# Spreadsheets and pandas write the class 1 as 1.0 once its column has a gap.
WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
FEW_ROWS, STRAY_GAP = 3, 20


def tidy(label: str) -> str:
    label = squeeze(label)
    return match[1] if (match := WHOLE_NUMBER.fullmatch(label)) else label


def labels_of(example: Example, column: str) -> list[str | None]:
    value = example.row[column]
    return value if isinstance(value, list) else [value]


def count_labels(examples: Iterable[Example], column: str) -> Counter[str]:
    labels = (label for example in examples for label in labels_of(example, column))
    return Counter(label for label in labels if label is not None)


def respell(examples: list[Example], column: str, spelling: dict[str, str | None]) -> None:
    for example in examples:
        labels = [None if old is None else spelling[old] for old in labels_of(example, column)]
        labels = [label or None for label in labels]
        example.row[column] = labels if isinstance(example.row[column], list) else labels[0]


def apply_label_map(examples: list[Example], column: str, layout: Layout, blank: set[str]) -> None:
    """Trim labels, apply `label_map`, and turn the marks in `blank` into None."""
    exact = {tidy(old): new for old, new in (layout.label_map or {}).items()}
    folded = {old.casefold(): new for old, new in exact.items()}
    spelling: dict[str, str | None] = {}
    for raw in count_labels(examples, column):
        label = tidy(raw)
        unmapped = None if label in blank else label
        spelling[raw] = exact.get(label, folded.get(label.casefold(), unmapped))
    respell(examples, column, spelling)


def read_reference(folder: Path, column: str) -> list[str]:
    """The labels in another language's artifact. Tags count only if they stand in train."""
    labels: set[str | None] = set()
    for path in folder.glob("*.parquet"):
        if path.stem == "train" or (column == "label" and path.stem in ("dev", "test")):
            values = pq.ParquetFile(path).read([column])[column].combine_chunks()
            values = values.flatten() if pa.types.is_list(values.type) else values
            labels.update(values.unique().to_pylist())
    return sorted(label for label in labels if label is not None)


def one_spelling(
    labels: Counter[str], known: list[str], case: str | None, examples: list[Example], column: str
) -> dict[str, str | None]:
    """A known spelling where one differs only in case, and otherwise the commonest."""
    if case == "keep":
        return {label: label for label in labels}
    spellings: dict[str, list[str]] = {}
    for label in [*known, *(label for label, _ in labels.most_common() if label not in known)]:
        spellings.setdefault(label.casefold(), []).append(label)
    chosen: dict[str, str | None] = {}
    for label in labels:
        first = spellings[label.casefold()][0]
        chosen[label] = label if label in known else first
        if chosen[label] != label and case is None and not plainly_one(label, first):
            place = first_place(examples, column, label)
            raise UserError(
                f"{place}: the labels {label!r} and {first!r} differ only in case. Set "
                "`label_case` to `ignore` if they are one label, or to `keep`."
            )
    return chosen


def plainly_one(*spellings: str) -> bool:
    """`NOUN` and `Noun` are one tag, but some tagsets set `PD` apart from `Pd`."""
    return all(
        label.upper() == "O"
        or (len(label) > 2 and is_marked(label))
        or (len(label) > 2 and label in (label.lower(), label.upper(), label.capitalize()))
        for label in spellings
    )


def first_place(examples: list[Example], column: str, label: str) -> str:
    return next(example.place for example in examples if label in labels_of(example, column))


def settle_labels(
    task: LabelledTask,
    splits: dict[str, list[Example]],
    column: str,
    case: str | None,
    reference: list[str],
    notes: Notes,
) -> None:
    """Respell labels in place."""
    examples = [example for split in splits.values() for example in split]
    counts = count_labels(examples, column)
    if not counts:
        raise UserError(f"{examples[0].place}: no word in this data has a label")
    spelling = one_spelling(counts, task.labels or reference, case, examples, column)
    prefixed = all(name.upper() == "O" or MARK_FIRST.fullmatch(name) for name in counts)
    if column == "labels" and not task.labels and prefixed:
        # Other tools find spans by a capital mark.
        spelling = {old: new and new[0].upper() + new[1:] for old, new in spelling.items()}
    respell(examples, column, spelling)
    if changed := [f"{old!r} as {new!r}" for old, new in spelling.items() if old != new]:
        notes.warnings.append(f"Read the labels {', '.join(changed[:10])}.")


def report_unknown(
    task: LabelledTask,
    splits: dict[str, list[Example]],
    column: str,
    reference: list[str],
    notes: Notes,
) -> None:
    """Rare tags are bound to be missing from train. A missing class is a fault in the data."""
    examples = [example for split in splits.values() for example in split]
    trained = ["train"]
    if column == "label":
        # What was divided here is one set, in which a rare class may fall outside train.
        trained += [name for name in splits if name not in parts_of(own_splits(task))]
    own = count_labels((each for name in trained for each in splits.get(name, [])), column)
    known = set(
        task.labels or (reference if column == "label" and reference else [*reference, *own])
    )
    unknown = {name: n for name, n in count_labels(examples, column).items() if name not in known}
    if column == "labels" and not task.labels and known and marks_spans(known):
        # Spans are compared whatever scheme each side is written in.
        kinds = {parse_tag(name)[1] for name in known}
        unknown = {name: n for name, n in unknown.items() if parse_tag(name)[1] not in kinds}
    if not known or not unknown:
        return
    if task.labels or column == "label":
        label = next(iter(unknown))
        raise UserError(
            f"{first_place(examples, column, label)}: the label {label!r} is not among "
            f"{', '.join(sorted(known)[:20])}. Respell it or drop it with `label_map`, or list "
            "every label under `labels`."
        )
    notes.warnings.append(
        f"{sum(unknown.values()):,} words have a label that the training data lacks, and count as "
        f"errors: {', '.join(sorted(unknown)[:10])}."
    )


def check_classes(splits: dict[str, list[Example]], notes: Notes) -> None:
    """A typo or a spreadsheet's `#N/A` would become a class. A long tail has no gap above it."""
    examples = [example for split in splits.values() for example in split]
    counts = count_labels(examples, "label").most_common()
    for (_, above), (label, rows) in pairwise(counts[1:]):
        if rows <= FEW_ROWS and above >= STRAY_GAP * rows:
            raise UserError(
                f"{first_place(examples, 'label', label)}: the label {label!r} stands in only "
                f"{rows} of {len(examples):,} rows. If it is a slip, respell it or drop it with "
                "`label_map`. If it is a class, list every label under `labels`."
            )
    if rare := [label for label, rows in counts if rows <= FEW_ROWS]:
        notes.warnings.append(
            f"Of {len(counts):,} classes, {len(rare):,} have {FEW_ROWS} rows or fewer: "
            f"{', '.join(rare[-10:])}."
        )
