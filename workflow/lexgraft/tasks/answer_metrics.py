"""Scores of one answer against one gold answer."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _squad_words(answer: str) -> list[str]:
    """As the SQuAD v1.1 script has it, in every language: published XQuAD scores used it."""
    return re.sub(r"\b(a|an|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()


def _characters(answer: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", answer).casefold()
    return [c for c in plain if unicodedata.category(c)[0] not in "PZC"]


def _overlap_f1(gold: Sequence[str], predicted: Sequence[str]) -> float:
    shared = (Counter(gold) & Counter(predicted)).total()
    return 2 * shared / max(1, len(gold) + len(predicted))


def exact_match(gold: str, predicted: str) -> float:
    return float(_squad_words(gold) == _squad_words(predicted))


def word_f1(gold: str, predicted: str) -> float:
    return _overlap_f1(_squad_words(gold), _squad_words(predicted))


def character_f1(gold: str, predicted: str) -> float:
    """Without the punctuation, spaces and invisible characters of any script."""
    return _overlap_f1(_characters(gold), _characters(predicted))
