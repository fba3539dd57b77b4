"""Event factuality, from the judgements of UDS "It Happened"."""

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

COLUMNS = ("Split", "Sentence.ID", "Pred.Token", "Pred.Lemma", "Happened", "Confidence")
FILTERS = ("Is.Predicate", "Is.Understandable", "Keep")
# A confidence of 0 to 4, signed by the answer, on the usual scale of -3 to 3.
SCALE = {"true": 0.75, "false": -0.75}
# Later releases corrected a few lemmas. Many more mean that the sentences are out of step.
MOST_MISMATCHES = 0.03

Judgements = dict[int, dict[tuple[int, str], list[float]]]
"""By sentence number, then by the predicate's number and lemma."""


def read_judgements(file: DataFile, split: str, dropped: Counter[str]) -> Judgements:
    wanted = Wanted({name: [name] for name in (*COLUMNS, *FILTERS)})
    judgements: Judgements = defaultdict(lambda: defaultdict(list))
    for record in read_records(file, "tsv", RowLayout(), wanted, dropped):
        row = {name: cell.strip() for name, cell in record.values.items()}
        if row.get("Split") != split:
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
