"""Train a new encoder and its lexicon on one language or several."""

import shutil
from collections.abc import Callable

import torch

from lexgraft.config.encoders import PretrainJob
from lexgraft.data.tokenizers import word_tokenizer
from lexgraft.models.building import new_encoder
from lexgraft.models.checkpoint import save_lexicon, save_model
from lexgraft.models.encoder import Encoder
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.vocabulary import Vocabulary
from lexgraft.spec.names import per_language
from lexgraft.spec.tokenizers import SPECIAL_IDS
from lexgraft.spec.work import Work
from lexgraft.training.device import Device, derived_seed, prepare_device
from lexgraft.training.lm import LanguageCorpus, train_language_model
from lexgraft.training.loop import Hook
from lexgraft.training.optimiser import Optimiser, Progress


def run(work: Work, fix_rows: Callable[[Lexicon], None] | None = None) -> None:
    settings = work.settings(PretrainJob)
    device = prepare_device()
    torch.manual_seed(derived_seed(work.seed, "pretrain"))
    encoder = new_encoder(settings)
    if not work.inputs:
        save_model(_new_model(encoder, Vocabulary(word_tokenizer([]), SPECIAL_IDS)), work.output)
        return
    sources = _sources(work, settings, encoder)
    if fix_rows:
        fix_rows(sources[0].model.lexicon)
        sources[0].model.lexicon.rows.requires_grad_(False)
    rate = _usual_rate(settings)
    hook = _step_hook(work, settings, sources, device)
    train_language_model(
        work, device, sources, settings, rate, temperature=settings.temperature, after_step=hook
    )
    save_model(sources[0].model, work.output)
    if settings.vocabulary == "disjoint":
        for source in sources[1:]:
            save_lexicon(source.model.lexicon, work.output / "lexicons" / str(source.language))
    if settings.keep:
        shutil.copytree(work.scratch / "checkpoints", work.output / "checkpoints")


def _usual_rate(settings: PretrainJob) -> float:
    """Preconditioning allows a higher one, but not with a masked batch's few targets."""
    preconditioned = settings.precondition and settings.rows == "learned"
    faster = preconditioned and settings.objective == "causal" and settings.optimiser == "muon"
    return (4.5e-3 if faster else 3e-3) * float(128 / max(128, settings.width)) ** 0.5


def _new_model(encoder: Encoder, vocabulary: Vocabulary) -> Model:
    lexicon = Lexicon(vocabulary, encoder, characters=encoder.body.two_way)
    lexicon.draw_rows()
    return Model(encoder, lexicon)


def _sources(work: Work, settings: PretrainJob, encoder: Encoder) -> list[LanguageCorpus]:
    sources: list[LanguageCorpus] = []
    languages: list[str | None] = [*settings.languages] if settings.languages else [None]
    for index, language in enumerate(languages):
        corpus = work.inputs[per_language("corpus", index)]
        if index == 0 or settings.vocabulary == "disjoint":
            model = _new_model(encoder, Vocabulary.of_corpus(corpus))
        sources.append(LanguageCorpus(model, corpus, language))
    for model in {source.model for source in sources}:
        counts = [source.target_counts() for source in sources if source.model is model]
        model.lexicon.initialise_bias(sum(counts[1:], counts[0]))
    return sources


def _step_hook(
    work: Work, settings: PretrainJob, sources: list[LanguageCorpus], device: Device
) -> Hook:
    lexicons = list(dict.fromkeys(source.model.lexicon for source in sources))

    def after_step(progress: Progress, optimiser: Optimiser) -> None:
        for count in settings.keep:
            folder = work.scratch / "checkpoints" / str(count)
            if device.rank == 0 and progress.tokens_before < count <= progress.tokens:
                save_model(sources[0].model, folder)
        every = settings.forget_every
        if not every or progress.step % every:
            return
        # The last rows get a whole period to be learned, since they are the ones that are kept.
        if progress.tokens * (1 + every / progress.step) <= settings.tokens:
            torch.manual_seed(derived_seed(work.seed, "forget", progress.step))
            for lexicon in lexicons:
                lexicon.draw_rows()
                optimiser.forget(lexicon.rows)

    return after_step
