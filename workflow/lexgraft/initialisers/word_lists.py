"""Finds the entries of a bilingual word list among tokens, and among words."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from lexgraft.config.files import DataFile
from lexgraft.errors import UserError
from lexgraft.initialisers.mixtures import Mixture, Shape, mixture
from lexgraft.models.vocabulary import Vocabulary
from lexgraft.models.words import word_pieces

WordList = Mapping[tuple[str, str], float]
"""The weight of each pair of a word of the old language and its translation into the new."""
# A translation of several tokens is only used where a word has none of one token.
SPLIT_WEIGHT = 1e-4


def translations(listed: WordList, new: Vocabulary, old: Vocabulary, shape: Shape) -> Mixture:
    """For each token that is a listed word, its translations, the commoner ones counting more."""
    spelt = {other for _, other in listed}
    forms = [
        (word if form in spelt else word.capitalize(), form, weight)
        for (word, other), weight in listed.items()
        for form in {other, other.capitalize()}
    ]
    ours = word_pieces(new, (form for _, form, _ in forms))
    forms = [(word, form, weight) for word, form, weight in forms if _is_one_token(ours[form], new)]
    theirs = word_pieces(old, (word for word, _, _ in forms))
    pairs: dict[tuple[int, ...], float] = {}
    for word, form, weight in forms:
        if old.special_ids["unk"] not in theirs[word]:
            pair = ours[form][0], *theirs[word]
            pairs[pair] = max(weight, pairs.get(pair, 0))
    rows = [(ids[0], piece, len(ids) - 1, pairs[ids]) for ids in sorted(pairs) for piece in ids[1:]]
    *numbers, given = np.array(rows).reshape(-1, 4).T
    tokens, pieces, lengths = np.array(numbers, int)
    # Without weights, frequency decides, and tokenizers number their tokens roughly by it.
    prior = given if len(set(listed.values())) > 1 else 1 / (1 + pieces)
    weights = np.where(lengths > 1, SPLIT_WEIGHT / lengths, 1) * prior
    return mixture(tokens, pieces, weights, shape)


def numbered_pairs(listed: WordList, new: Sequence[str], old: Sequence[str]) -> torch.Tensor:
    """The listed pairs whose words both occur, as numbers: of the new word, then of the old."""
    ours, theirs = ({word: i for i, word in enumerate(words)} for words in (new, old))
    pairs = {
        (ours[change(other)], theirs[change(word)])
        for word, other in listed
        for change in (str, str.capitalize)
        if change(other) in ours and change(word) in theirs
    }
    return torch.tensor(sorted(pairs), dtype=torch.long).reshape(-1, 2)


def turned_round(listed: WordList) -> WordList:
    return {(other, word): weight for (word, other), weight in listed.items()}


def check_use(file: DataFile, used: int, used_if_turned: int) -> None:
    if used < used_if_turned / 2:
        raise UserError(
            f"{file.path}: the columns seem to be the wrong way round. "
            "The word in the encoder's language comes first."
        )
    if not used:
        raise UserError(f"{file.path}: no listed pair is made of words of these two languages.")


def _is_one_token(pieces: list[int], vocabulary: Vocabulary) -> bool:
    return len(pieces) == 1 and pieces[0] not in vocabulary.special_ids.values()
