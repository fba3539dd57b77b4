"""Arcs between words, from CoNLL-U and SDP files."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from lexgraft.config.files import DataFile
from lexgraft.data.readers.conllu import Sentence
from lexgraft.data.readers.lines import read_lines
from lexgraft.errors import UserError

SDP_FIXED_COLUMNS = 7


class Arc(NamedTuple):
    """Words are numbered from 0."""

    head: int
    dependent: int
    label: str


def arcs_row(words: list[str], arcs: list[Arc]) -> dict[str, Any]:
    return {
        "words": words,
        "first": [arc.head for arc in arcs],
        "second": [arc.dependent for arc in arcs],
        "labels": [arc.label for arc in arcs],
    }


def basic_arcs(sentence: Sentence) -> list[Arc]:
    pairs = enumerate(zip(sentence.heads, sentence.relations, strict=True))
    return [Arc(head - 1, word, relation) for word, (head, relation) in pairs if head]


def enhanced_arcs(sentence: Sentence) -> list[Arc]:
    """An empty node has no vector, so its arcs are left out."""
    arcs = []
    for word, cell in enumerate(sentence.column("deps")):
        for edge in cell.split("|") if cell != "_" else ():
            head, _, relation = edge.partition(":")
            if head == "0" or "." in head:
                continue
            if not (relation and head.isdecimal() and int(head) <= len(sentence.rows)):
                raise UserError(f"{sentence.place}: word {word + 1} has the enhanced arc {edge!r}")
            arcs.append(Arc(int(head) - 1, word, relation))
    return arcs


def read_sdp(file: DataFile) -> Iterator[tuple[str, list[str], list[Arc]]]:
    """Each sentence's place, words and arcs. A word has a column for each predicate."""
    for block in read_blocks(file):
        rows = [(place, line.rstrip().split("\t")) for place, line in block if line[0] != "#"]
        predicates = [word for word, (_, cells) in enumerate(rows) if cells[5:6] == ["+"]]
        arcs = []
        for word, (place, cells) in enumerate(rows):
            if len(cells) != (expected := SDP_FIXED_COLUMNS + len(predicates)):
                raise UserError(
                    f"{place}: {len(cells)} columns, where SDP 2015 has {expected} for a sentence "
                    f"with {len(predicates)} predicates"
                )
            roles = zip(predicates, cells[SDP_FIXED_COLUMNS:], strict=True)
            arcs += [Arc(head, word, label) for head, label in roles if label != "_"]
        if rows:
            yield rows[0][0], [cells[1] for _, cells in rows], arcs


def with_false_arcs(
    words: list[str], arcs: list[Arc], seed: int, dropped: Counter[str]
) -> list[Arc]:
    """Each arc, and a false one to the same dependent, so that chance is exactly one half."""
    rng = sentence_rng(words, seed)
    linked = dict.fromkeys((arc.head, arc.dependent) for arc in arcs)
    pairs = []
    for head, word in linked:
        others = [
            other for other in range(len(words)) if other != word and (other, word) not in linked
        ]
        if others:
            pairs += [Arc(head, word, "yes"), Arc(rng.choice(others), word, "no")]
        else:
            dropped["arcs in sentences too short for a false arc"] += 1
    return pairs


def sentence_rng(words: list[str], seed: int) -> random.Random:
    """Draws that do not depend on a sentence's file or place."""
    return random.Random(f"{seed} {' '.join(words)}")


def read_blocks(file: DataFile) -> Iterator[list[tuple[str, str]]]:
    """The lines of each sentence, with their places as `file:line`."""
    for filled, block in groupby(read_lines(file), key=lambda pair: bool(pair[1].strip())):
        if filled:
            yield [(f"{file.path}:{number}", line) for number, line in block]
