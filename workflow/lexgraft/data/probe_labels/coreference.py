"""Pairs of one-word mentions, from CoNLL-U `Entity=` brackets or CoNLL-2012 files."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lexgraft.config.files import DataFile
from lexgraft.data.probe_labels.arcs import Arc, arcs_row, read_blocks, sentence_rng
from lexgraft.data.readers.conllu import Sentence, attributes
from lexgraft.data.readers.lines import content_id
from lexgraft.data.tasks.splits import Example
from lexgraft.errors import UserError

# A bracket that opens and closes on one word. The entity's id is the first of its fields.
ONE_WORD_MENTION = re.compile(r"\(([^-()|\[]+)(?:-[^()]*)?\)")
CONLL_2012_COLUMNS = 12


@dataclass
class Passage:
    place: str
    document: str
    words: list[str]
    entities: list[set[str]]
    """For each word, the entities that it mentions on its own."""


def from_conllu(sentences: Iterable[Sentence], file: DataFile) -> Iterator[Passage]:
    for sentence in sentences:
        cells = (attributes(cell).get("Entity", "") for cell in sentence.column("misc"))
        entities = [set(ONE_WORD_MENTION.findall(cell)) for cell in cells]
        yield Passage(
            sentence.place, sentence.document or content_id(file), sentence.words, entities
        )


def from_conll_2012(file: DataFile) -> Iterator[Passage]:
    for block in read_blocks(file):
        rows = [(place, line.split()) for place, line in block if line[0] != "#"]
        for place, cells in rows:
            if len(cells) < CONLL_2012_COLUMNS:
                raise UserError(
                    f"{place}: CoNLL-2012 has at least {CONLL_2012_COLUMNS} columns, and this line "
                    f"has {len(cells)}. A CoNLL-U file needs the suffix .conllu"
                )
        if rows:
            # Each part of a document numbers its entities afresh.
            place, (document, part, *_) = rows[0]
            entities = [set(ONE_WORD_MENTION.findall(cells[-1])) for _, cells in rows]
            yield Passage(place, f"{document} {part}", [cells[3] for _, cells in rows], entities)


def joined(sentences: Iterable[Passage], most_words: int) -> list[Passage]:
    passages: list[Passage] = []
    for sentence in sentences:
        last = passages[-1] if passages else None
        if (
            last
            and last.document == sentence.document
            and len(last.words + sentence.words) <= most_words
        ):
            last.words += sentence.words
            last.entities += sentence.entities
        else:
            passages.append(sentence)
    return passages


def mention_pairs(passage: Passage, seed: int, dropped: Counter[str]) -> Example:
    """For each mention, its nearest antecedent and a random earlier mention of something else.

    Words that are spelt alike are never paired, as spelling alone would answer.
    """
    words, entities = passage.words, passage.entities
    rng = sentence_rng(words, seed)
    mentions = [word for word, mentioned in enumerate(entities) if mentioned]
    pairs = []
    for count, word in enumerate(mentions):
        earlier = [
            other for other in mentions[:count] if words[other].casefold() != words[word].casefold()
        ]
        same = [other for other in earlier if entities[other] & entities[word]]
        different = [other for other in earlier if other not in same]
        if same and different:
            pairs += [Arc(same[-1], word, "yes"), Arc(rng.choice(different), word, "no")]
        elif same:
            dropped["mentions with no false antecedent to match"] += 1
    return Example(arcs_row(words, pairs), passage.place, passage.document)
