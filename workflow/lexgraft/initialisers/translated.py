"""The `translations` start: each L2 word's row is a mean of the rows of its translations."""

import numpy as np
import torch
from anyascii import anyascii
from scipy import sparse

from lexgraft.alignment.translations import Translations
from lexgraft.alignment.words import is_unspaced
from lexgraft.errors import UserError
from lexgraft.initialisers.cognates import with_cognates
from lexgraft.initialisers.extended_vocabulary import ALPHABETS, TOKEN_COST, Extension, as_token
from lexgraft.initialisers.inflection import with_stems
from lexgraft.initialisers.l1_words import L1Words
from lexgraft.initialisers.mixtures import Mixture, extended, laid_over, one_hot, scaled, shares
from lexgraft.initialisers.word_evidence import Evidence, in_both_cases, word_evidence
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.vocabulary import Vocabulary

GROWTH = 3
# Of the strongest link of a word. Weaker ones are mostly errors of alignment.
SMALLEST_SHARE = 0.03
# What a word's own pieces count for beside its links, and more if the encoder knows it as a name.
SPELLING_LINKS, NAME_LINKS = 0.2, 3.0
# A word that is one of the encoder's pieces keeps at least this much of its row: `de` in names.
OWN_SHARE = 0.3


@torch.no_grad()
def translated_lexicon(
    table: Translations, original: Model, most_tokens: int | None = None
) -> Lexicon:
    size = len(original.lexicon.rows)
    if most_tokens and most_tokens <= size:
        raise UserError(f"`vocab_size` has to be above the encoder's own {size:,} tokens.")
    vocabulary, weights = translated(table, original.vocabulary, size, most_tokens or GROWTH * size)
    if most_tokens and weights.shape[0] > most_tokens:
        raise UserError(
            f"`vocab_size` has to be at least {weights.shape[0]:,}, for the encoder's own "
            f"{size:,} tokens and the letters and endings of the new language."
        )
    lexicon = Lexicon(vocabulary, original.encoder, size=weights.shape[0])
    # Let go of the blank table first, so that only one of this size is held.
    lexicon.rows.data = torch.empty(0)
    lexicon.rows.data = torch.from_numpy(mixed_rows(weights, original.table().numpy()))
    if lexicon.output_rows is not None:
        lexicon.output_rows.copy_(torch.from_numpy(weights @ original.output_table().numpy()))
    lexicon.bias.copy_(torch.from_numpy(weights @ original.lexicon.bias.numpy()))
    return lexicon


def translated(
    table: Translations, original: Vocabulary, size: int, most_tokens: int
) -> tuple[Vocabulary, Mixture]:
    """The extended vocabulary, and its tokens as mixtures of the `size` original rows."""
    extension = Extension(original, size, set("".join(table.l2)))
    l1 = L1Words(table.l1, extension)
    is_bilingual = bool(table.aligned.nnz or table.listed.nnz)
    in_other_alphabet = np.array([bool(ALPHABETS.match(word)) for word in table.l2], bool)
    if not (
        is_bilingual
        or (extension.romanised and 2 * table.counts @ in_other_alphabet > table.counts.sum())
    ):
        return with_cognates(table, l1, most_tokens - size)
    found, endings = word_evidence(table, l1), list[str]()
    # What spelling alone tells of a word is too little to pass on to its other forms.
    if is_bilingual:
        found, endings = with_stems(found)
    if extension.is_cased:
        found = in_both_cases(found, l1)
    fillers = _fillers(found.words, endings, extension)
    room = most_tokens - size - len(fillers.keys() - extension.pieces.keys())
    chosen = found.kept(_choose(found, extension, room))

    tokens = [as_token(word) for word in chosen.words]
    for token in tokens:
        fillers.pop(token, None)
    costs = _costs(chosen, extension)
    costs |= {
        token: TOKEN_COST + (0.5 if token in endings else 2)
        for token in fillers
        if token not in extension.pieces
    }
    vocabulary = extension.vocabulary(costs)
    ids = np.array([vocabulary.tokenizer.token_to_id(token) for token in (*tokens, *fillers)], int)
    weights = sparse.vstack([_meanings(chosen, l1), one_hot([*fillers.values()], size)])
    return vocabulary, extended(weights, ids, vocabulary.size)


def mixed_rows(weights: Mixture, table: np.ndarray) -> np.ndarray:
    """A mean of rows is shorter than they are, so it is stretched back, about the table's mean."""
    # Weights in float64 would double the largest array of the job.
    weights, centre = weights.astype(table.dtype), table.mean(0)
    rows = weights @ (table - centre)
    lengths = weights @ np.linalg.norm(table - centre, axis=1)
    rows *= (lengths / np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(1e-12))[:, None]
    rows += centre
    return np.asarray(rows)


def _fillers(words: list[str], endings: list[str], extension: Extension) -> dict[str, int]:
    """Letters and endings, which let any word be spelt, and the piece that each reads as."""
    pieces, unknown = extension.pieces, extension.original.special_ids["unk"]
    letters = sorted(c for c in set("".join(words)) if c.isalpha() and not is_unspaced(c))
    fillers = {
        token: pieces.get(token[:-1] + anyascii(letter)[:1], unknown)
        for letter in letters
        for token in (letter, as_token(letter))
        if token not in pieces
    }
    # A cased encoder spells unknown names with its own endings, and tells them by that.
    free = [ending for ending in endings if not (extension.is_cased and ending in pieces)]
    # Of the encoder's endings, the plural changes a word's meaning least.
    return fillers | dict.fromkeys(free, pieces.get("s", unknown))


def _choose(found: Evidence, extension: Extension, room: int) -> np.ndarray:
    """The words that get a row: those that are pieces already, and the `room` most used others."""
    is_piece = np.array([as_token(word) in extension.pieces for word in found.words], bool)
    is_letter = np.array([len(word) == 1 for word in found.words], bool)
    # The encoder's own marks and numbers keep their meaning, and no mere stem takes a piece's.
    settled = np.array([word.isascii() and not word.isalpha() for word in found.words], bool)
    settled |= found.is_stem & is_piece & ~is_letter
    wanted = ((found.links.sum(1) > 0) | is_letter) & ~settled
    by_use = np.argsort(-found.uses, kind="stable")
    added = by_use[(wanted & ~is_piece)[by_use]][: max(room, 0)]
    return np.append(np.flatnonzero(wanted & is_piece), added)


def _costs(chosen: Evidence, extension: Extension) -> dict[str, float]:
    """Unspaced text is cut into its likeliest words. Elsewhere a long word beats a short stem."""
    surprisal = np.log((chosen.counts.sum() + len(chosen.words)) / (chosen.counts + 1))
    costs = {}
    for i, word in enumerate(chosen.words):
        if is_unspaced(word):
            costs[word] = float(surprisal[i])
        elif as_token(word) not in extension.pieces:
            costs[as_token(word)] = TOKEN_COST + (1 if chosen.is_stem[i] else 0.5) - 0.1 * len(word)
    return costs


def _meanings(chosen: Evidence, l1: L1Words) -> Mixture:
    strong = scaled(chosen.links, 1 / chosen.links.max(1).toarray().clip(1e-30))
    strong.data[strong.data < SMALLEST_SHARE] = 0
    strong.eliminate_zeros()
    pieces = l1.extension.pieces
    is_piece = np.array([w.isascii() and as_token(w) in pieces for w in chosen.words], bool)
    is_name = is_piece & np.array([w[0].isupper() for w in chosen.words], bool)
    links = chosen.links.sum(1)
    trust = links / (links + SPELLING_LINKS + NAME_LINKS * is_name) * (1 - OWN_SHARE * is_piece)
    return laid_over(shares(strong) @ l1.rows, l1.spelt(chosen.words), trust)
