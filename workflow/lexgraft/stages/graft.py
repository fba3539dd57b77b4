"""Extend an encoder's lexicon with an L2's words, each started from its translations."""

from lexgraft.alignment.translations import Translations
from lexgraft.analysis.meaning import check_meaning
from lexgraft.config.embeddings import GraftJob
from lexgraft.initialisers.translated import translated_lexicon
from lexgraft.models.checkpoint import load_model, save_lexicon
from lexgraft.models.export import export_like
from lexgraft.models.model import Model
from lexgraft.spec.work import Work
from lexgraft.training.device import prepare_device


def run(work: Work) -> None:
    settings, original = work.settings(GraftJob), load_model(work.inputs)
    table = Translations.load(work.inputs["words"])
    lexicon = translated_lexicon(table, original, settings.vocab_size)
    work.facts["vocab_size"] = lexicon.vocabulary.size
    save_lexicon(lexicon, work.output)
    grafted = Model(original.encoder, lexicon)
    if settings.export_like:
        export_like(settings.export_like.path, grafted, work.output / "model")
    check_meaning(work, original, grafted, prepare_device())
