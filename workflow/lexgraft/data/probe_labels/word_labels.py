"""A target for each word of a treebank: conjunct spans, adposition supersenses, or factuality."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean

from lexgraft.config.files import DataFile
from lexgraft.config.layout import RowLayout
from lexgraft.data.readers.conllu import Sentence
from lexgraft.data.readers.fields import Wanted
from lexgraft.data.readers.records import read_records
from lexgraft.errors import UserError
from lexgraft.spec.splits import SPLITS

JOINERS = ("cc", "punct")
# A tree hangs what the conjuncts share on the first. These usually are shared, unless a later
# conjunct has one of its own: "she [sang] and [danced]", but "[she sang] and [he danced]".
SHARED = ("nsubj", "csubj", "expl", "aux", "cop", "mark", "case", "det")


def conjunct_tags(sentence: Sentence) -> list[str]:
    """IOB tags for the conjuncts of the outermost coordinations."""
    if None in sentence.heads:
        raise UserError(f"{sentence.place}: a word has no head")
    relations = ["root", *(relation.partition(":")[0] for relation in sentence.relations)]
    children: list[list[int]] = [[] for _ in relations]
    for word, head in enumerate(sentence.heads, 1):
        children[head or 0].append(word)

    def below(word: int) -> list[int]:
        return [word, *(lower for child in children[word] for lower in below(child))]

    def span(word: int, kept: list[int]) -> range:
        words = [word, *(lower for child in kept for lower in below(child))]
        content = [each for each in words if each == word or relations[each] != "punct"]
        return range(min(content), max(content) + 1)

    tags = ["O"] * len(relations)
    # From the root down, so that an outer coordination claims its words first.
    for first in below(0):
        later = [child for child in children[first] if relations[child] == "conj" and child > first]
        if not later:
            continue
        repeated = {relations[child] for word in later for child in children[word]}
        left_out = {*JOINERS, *SHARED} - (repeated - set(JOINERS))
        own = [c for c in children[first] if c < later[0] and relations[c] not in left_out]
        # Whatever stands before a shared word is shared too.
        edge = max(
            (c for c in children[first] if c < first and relations[c] in left_out - {"punct"}),
            default=0,
        )
        spans = [span(first, [child for child in own if child > edge])]
        for word in later:
            spans.append(span(word, [c for c in children[word] if relations[c] not in JOINERS]))
        covered = [word for words in spans for word in words]
        if len(set(covered)) == len(covered) and all(tags[word] == "O" for word in covered):
            for words in spans:
                tags[words.start : words.stop] = ["B-CONJ"] + ["I-CONJ"] * (len(words) - 1)
    return tags[1:]


LEX_COLUMNS = 19
MULTIWORD = 10
SUPERSENSES = {"role": 13, "function": 14}


def supersenses(sentence: Sentence, which: str) -> list[str | None]:
    """From STREUSLE's CoNLL-U-Lex files. None for all but adpositions of one word."""
    if any(len(row) < LEX_COLUMNS for row in sentence.rows):
        raise UserError(
            f"{sentence.place}: CoNLL-U-Lex has {LEX_COLUMNS} columns, and this has fewer"
        )
    column = SUPERSENSES[which]
    return [
        row[column] if row[column].startswith("p.") and row[MULTIWORD] == "_" else None
        for row in sentence.rows
    ]


COLUMNS = ("Split", "Sentence.ID", "Pred.Token", "Pred.Lemma", "Happened", "Confidence")
FILTERS = ("Is.Predicate", "Is.Understandable", "Keep")
# A confidence of 0 to 4, signed by the answer, on the usual scale of -3 to 3.
SCALE = {"true": 0.75, "false": -0.75}
# Later releases corrected a few lemmas. Many more mean that the sentences are out of step.
MOST_MISMATCHES = 0.03

Judgements = dict[int, dict[tuple[int, str], list[float]]]
"""By sentence number, then by the predicate's number and lemma."""


def read_judgements(file: DataFile, split: str, dropped: Counter[str]) -> Judgements:
    """Of event factuality, from UDS "It Happened"."""
    wanted = Wanted({name: [name] for name in (*COLUMNS, *FILTERS)})
    judgements: Judgements = defaultdict(lambda: defaultdict(list))
    for record in read_records(file, "tsv", RowLayout(), wanted, dropped):
        row = {name: cell.strip() for name, cell in record.values.items()}
        if row and row["Split"].lower() not in SPLITS:
            raise UserError(f"{record.place}: the split {row['Split']!r} is not train, dev or test")
        if not row or row["Split"].lower() != split:
            continue
        scale = SCALE.get(row["Happened"].lower())
        if not scale or any(row[name].lower() != "true" for name in FILTERS):
            dropped["judgements marked as unusable"] += 1
            continue
        numbers = f"{row['Sentence.ID']} {row['Pred.Token']} {row['Confidence']}"
        if not (match := re.fullmatch(r"\S+ (\d+) (\d+) ([0-4])", numbers)):
            raise UserError(
                f"{record.place}: expected a sentence, word and confidence: {numbers!r}"
            )
        sentence, word, confidence = map(int, match.groups())
        judgements[sentence][word, row["Pred.Lemma"].lower()].append(scale * confidence)
    return judgements


def mean_judgements(
    sentences: list[Sentence], judgements: Judgements, file: DataFile, dropped: Counter[str]
) -> Iterator[tuple[Sentence, list[float | None]]]:
    unmatched = total = sum(map(len, judgements.values()))
    for number, sentence in enumerate(sentences, 1):
        judged = judgements.get(number, {})
        found = [judged.get(key) for key in enumerate(map(str.lower, sentence.column("lemma")), 1)]
        unmatched -= sum(scores is not None for scores in found)
        yield sentence, [fmean(scores) if scores else None for scores in found]
    if unmatched > MOST_MISMATCHES * total:
        raise UserError(
            f"{file.path}: {unmatched:,} of {total:,} judged predicates are not where the "
            "judgements say. Use release 1.2 of the treebank, or set `added_sentences`"
        )
    dropped["predicates whose lemma differs in the treebank"] += unmatched
