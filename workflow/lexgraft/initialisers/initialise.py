"""Sets the rows with which a new lexicon starts."""

import numpy as np
import torch
from safetensors.numpy import load_file

from lexgraft.alignment.translations import Translations
from lexgraft.config.files import DataFile
from lexgraft.config.initialisers import Initialiser
from lexgraft.data.readers.dictionary import read_dictionary
from lexgraft.data.samples import sample_ids
from lexgraft.data.static_vectors import static_vectors
from lexgraft.data.token_ids import read_counts
from lexgraft.errors import UserError
from lexgraft.initialisers.aligned import aligned
from lexgraft.initialisers.mixtures import Mixture, Shape, copies, is_known, laid_over
from lexgraft.initialisers.neighbours import FEWEST_OCCURRENCES, nearest, nearest_shared
from lexgraft.initialisers.pieces import from_pieces
from lexgraft.initialisers.spelling import shared_tokens
from lexgraft.initialisers.token_vectors import TokenVectors, set_static_rows, token_vectors
from lexgraft.initialisers.word_lists import check_use, translations, turned_round
from lexgraft.initialisers.word_vectors import WordVectors
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.spec.work import Work

SPREAD = 0.3


@torch.no_grad()
def initialise_embeddings(
    work: Work, settings: Initialiser, original: Model, lexicon: Lexicon
) -> None:
    if settings.init == "random":
        lexicon.draw_rows()
        return
    if settings.init == "mapped":
        set_static_rows(lexicon, WordVectors.load(work.inputs["alignment"]))
        original.lend_special_rows(lexicon, ["cls", "sep"])
        return
    if settings.init == "translations":
        table = Translations.load(work.inputs["words"]) if "words" in work.inputs else None
        shared = shared_tokens(lexicon.vocabulary, original.vocabulary)
        alike = _used_alike(work, shared, (len(lexicon.rows), len(original.lexicon.rows)))
        mixtures = from_pieces(lexicon, original.lexicon, shared, table, alike)
    else:
        mixtures = (_mixture(work, settings, lexicon, original.lexicon),) * 2
    known = torch.from_numpy(is_known(mixtures[0]))
    tables = (lexicon.rows, original.table()), (lexicon.output_rows, original.output_table())
    for (rows, old), weights in zip(tables, mixtures, strict=True):
        if rows is not None:
            rows.copy_(old.mean(0) + SPREAD * old.std(0) * torch.randn_like(rows))
            rows[known] = torch.from_numpy(weights @ old.detach().numpy()).float()[known]
    original.lend_special_rows(lexicon, ["cls", "sep"])
    if _has_read_unknown_tokens(work, original):
        original.lend_special_rows(lexicon, ["unk"])
    work.facts["started_tokens"] = int(known.sum())


def _has_read_unknown_tokens(work: Work, original: Model) -> bool:
    """If not, their row was trained never to be predicted, which is the worst of starts."""
    corpus = work.inputs.get("own_corpus")
    return corpus is None or bool(read_counts(corpus)[original.vocabulary.special_ids["unk"]])


def _mixture(work: Work, settings: Initialiser, new: Lexicon, old: Lexicon) -> Mixture:
    if settings.init == "wechsel":
        return nearest(*_token_vectors(work, new, old), like_for_like=False)
    shape = len(new.rows), len(old.rows)
    shared = shared_tokens(new.vocabulary, old.vocabulary)
    work.facts["shared_tokens"] = len(shared)
    copied = copies(shared, shape)
    if settings.init == "focus":
        near = _used_alike(work, shared, shape)
        if not near.nnz:
            raise UserError(
                "`init: focus` builds on tokens that both vocabularies have, and none occurs "
                f"{FEWEST_OCCURRENCES} times in the new text. `init: aligned` needs no such token."
            )
        return laid_over(copied, near)
    listed = _listed(work, settings.dictionary, new, old) if settings.dictionary else None
    if settings.init == "aligned":
        key = load_file(work.inputs["alignment"] / "key.safetensors")["key"]
        return aligned(new.vocabulary, *_token_vectors(work, new, old), key, copied, listed)
    return copied if listed is None else laid_over(listed, copied)


def _used_alike(work: Work, shared: dict[int, int], shape: Shape) -> Mixture:
    ids, rng = sample_ids(work.inputs["corpus"]), np.random.default_rng(work.seed)
    return nearest_shared(static_vectors(ids, shape[0], rng), shared, shape)


def _token_vectors(work: Work, new: Lexicon, old: Lexicon) -> tuple[TokenVectors, TokenVectors]:
    ours, theirs = (WordVectors.load(work.inputs[role]) for role in ("alignment", "vectors"))
    return token_vectors(ours, new), token_vectors(theirs, old)


def _listed(work: Work, file: DataFile, new: Lexicon, old: Lexicon) -> Mixture:
    entries = read_dictionary(file, work.dropped)
    vocabularies, shape = (new.vocabulary, old.vocabulary), (len(new.rows), len(old.rows))
    listed = translations(entries, *vocabularies, shape)
    work.facts["listed_tokens"] = count = int(is_known(listed).sum())
    # An alignment has checked the list against the texts, and may use words of several tokens.
    if "alignment" not in work.inputs:
        turned = translations(turned_round(entries), *vocabularies, shape)
        check_use(file, count, int(is_known(turned).sum()))
    return listed
