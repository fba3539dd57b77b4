"""What is known of a pair of languages before any transfer (after Lin et al. 2019)."""

import math
from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass

from lexgraft.config.files import DataFile
from lexgraft.config.layout import RowLayout
from lexgraft.data.readers.fields import Wanted
from lexgraft.data.readers.records import FORMATS, read_records
from lexgraft.errors import UserError
from lexgraft.spec.names import undefined

Directions = Counter[tuple[str, bool]]
"""How often each relation's dependent stands before its head, and how often after."""


@dataclass
class Profile:
    words: list[str]
    """Equally many for every language, since the ratio of types to tokens falls with size."""
    subwords: Set[int]
    directions: Directions
    examples: int | None
    """Labelled ones. None for a language that is no candidate."""

    @property
    def type_token_ratio(self) -> float:
        return len(set(self.words)) / len(self.words)


def pair_features(source: Profile, target: Profile) -> dict[str, float]:
    """NaN where one is unknown."""
    return {
        "log size": math.log10(source.examples or math.nan),
        "type-token ratio": source.type_token_ratio,
        "type-token distance": (1 - source.type_token_ratio / target.type_token_ratio) ** 2,
        "word overlap": overlap(set(source.words), set(target.words)),
        "subword overlap": overlap(source.subwords, target.subwords),
        "word-order distance": order_distance(source.directions, target.directions),
    }


def overlap(first: Set[object], second: Set[object]) -> float:
    return len(first & second) / (len(first) + len(second))


def count_directions(trees: Iterable[tuple[list[int], list[str]]]) -> Directions:
    return Counter(
        (relation, word < head)
        for heads, relations in trees
        for word, (head, relation) in enumerate(zip(heads, relations, strict=True), 1)
        if head and relation != "punct"
    )


def order_distance(source: Directions, target: Directions) -> float:
    """The difference in the share of dependents before their head, as a mean over those of the
    target's arcs whose relation the source has too."""
    total = arcs = 0.0
    for relation in sorted({relation for relation, _ in target}):
        ours, theirs = (side[relation, True] + side[relation, False] for side in (source, target))
        if ours:
            total += theirs * abs(source[relation, True] / ours - target[relation, True] / theirs)
            arcs += theirs
    return total / arcs if arcs else math.nan


def read_distances(file: DataFile, languages: list[str]) -> dict[tuple[str, str], float]:
    """By source and target. The table may hold further languages."""
    wanted = Wanted({name: [name] for name in ("source", "target", "distance")})
    given: dict[tuple[str, str], float] = {}
    for record in read_records(
        file, FORMATS.get(file.suffix, "tsv"), RowLayout(), wanted, Counter()
    ):
        if not record.values:
            continue
        pair, cell = (record.text("source"), record.text("target")), record.text("distance")
        try:
            distance = float(cell)
        except ValueError:
            distance = math.nan
        if not math.isfinite(distance):
            raise UserError(f"{record.place}: the distance {cell!r} is not a number such as 0.25")
        if given.setdefault(pair, distance) != distance:
            raise UserError(f"{record.place}: {' to '.join(pair)} has another distance above")
    named = sorted({language for pair in given for language in pair})
    if absent := [language for language in languages if language not in named]:
        raise UserError(undefined(absent[0], named, str(file.path)))
    return {(target, source): value for (source, target), value in given.items()} | given
