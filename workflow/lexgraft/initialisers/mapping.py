"""Maps one language's word vectors onto another's, from word pairs or by self-learning."""

from dataclasses import replace

import torch
from torch import Tensor

from lexgraft.initialisers.decipherment import decipher
from lexgraft.initialisers.similarity import word_prior
from lexgraft.initialisers.word_vectors import WordVectors

MATCHED_WORDS = 4000
CYCLES = 3
ROUNDS = 3
NEIGHBOURS = 10
# The prior from which two words are taken for translations before any vector is compared.
SEED_PRIOR = 0.1
LISTED_BONUS = 0.4
# The vectors of words that are this common are near each other whatever the words mean.
COMMONEST = 100

Pairs = Tensor
"""[pairs, 2]: the number of a word of the new language, and of one of the old."""
NO_PAIRS = torch.zeros(0, 2, dtype=torch.long)


def hubness(similarity: Tensor) -> Tensor:
    """Each row's mean similarity to its nearest columns."""
    return similarity.topk(min(NEIGHBOURS, similarity.shape[1])).values.mean(1)


def csls(similarity: Tensor) -> Tensor:
    """Lowers the scores of hubs, which are near to everything (Conneau et al. 2018). In place."""
    rows, columns = hubness(similarity), hubness(similarity.T)
    return similarity.sub_(rows[:, None] / 2).sub_(columns / 2)


def mutual_best(scores: Tensor) -> Pairs:
    values, best = scores.max(1)
    rows = (values == scores.amax(0)[best]).nonzero()[:, 0]
    return torch.stack([rows, best[rows]], 1)


def procrustes(new: Tensor, old: Tensor) -> Tensor:
    """The rotation that brings the rows of `new` closest to those of `old`."""
    left, _, right = torch.linalg.svd(new.T @ old)
    rotation: Tensor = left @ right
    return rotation


def mapped(new: WordVectors, old: WordVectors, pairs: Pairs) -> WordVectors:
    ours, theirs = torch.from_numpy(new.vectors), torch.from_numpy(old.vectors)
    turned = ours @ procrustes(ours[pairs[:, 0]], theirs[pairs[:, 1]])
    return replace(new, vectors=turned.numpy())


def self_learned(
    new: WordVectors, old: WordVectors, listed: Pairs = NO_PAIRS
) -> tuple[WordVectors, Tensor]:
    """`new` in the space of `old`, and the key between their groups of words.

    Fitting a map to pairs, pairing words by the map and deciphering take turns.
    """
    ours, theirs = torch.from_numpy(new.vectors), torch.from_numpy(old.vectors)
    prior = torch.from_numpy(word_prior(new, old, MATCHED_WORDS))
    prior[listed[(listed < MATCHED_WORDS).all(1)].unbind(1)] += LISTED_BONUS
    matched = mutual_best(prior)
    matched, sure = matched[prior[matched.unbind(1)] > SEED_PRIOR], listed
    own = slice(new.own_groups), slice(old.own_groups)
    for cycle in range(CYCLES):
        for _ in range(ROUNDS):
            rows, columns = torch.cat([matched, sure]).unbind(1)
            turned = ours[:MATCHED_WORDS] @ procrustes(ours[rows], theirs[columns])
            matched = mutual_best(csls(turned @ theirs[:MATCHED_WORDS].T).add_(prior))
            matched = matched[matched[:, 0] >= (COMMONEST if cycle else 0)]
        groups = mapped(new, old, torch.cat([matched, sure])).group_vectors()
        similarity = csls(torch.from_numpy(groups @ old.group_vectors().T))
        similarity[own] += prior[own]
        key = decipher(similarity, torch.from_numpy(new.bigrams), torch.from_numpy(old.bigrams))
        chance = (key.sum(0) * key.sum(1, keepdim=True)).sqrt()
        sure = torch.cat([listed, mutual_best((key / chance.clamp(min=1e-12))[own])])
    return mapped(new, old, torch.cat([matched, sure])), key


def nearest_words(new: WordVectors, old: WordVectors, key: Tensor | None) -> dict[str, str]:
    """A translation for each of the commonest words of `new`, which is in the space of `old`."""
    ours, theirs = (torch.from_numpy(side.vectors[:MATCHED_WORDS]) for side in (new, old))
    best = csls(ours @ theirs.T).argmax(1)
    if key is not None:
        groups = key[: new.own_groups].argmax(1)
        best[: len(groups)] = groups.where(groups < old.own_groups, best[: len(groups)])
    return {new.words[row]: old.words[column] for row, column in enumerate(best.tolist())}
