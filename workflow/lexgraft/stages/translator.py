"""Build, graft or train a translation model, export it, and score its first language pair."""

import copy
from pathlib import Path

import torch

from lexgraft.config.translation import LexiconSpec, TranslatorJob
from lexgraft.data.leakage import rows_of, write_seen
from lexgraft.errors import UserError
from lexgraft.finetuning.sampling import Mixture
from lexgraft.finetuning.seq2seq.objective import TranslationObjective
from lexgraft.finetuning.seq2seq.pairs import Bitext, read_bitexts
from lexgraft.finetuning.seq2seq.scoring import pair_folder, record_translations
from lexgraft.finetuning.seq2seq.starts import change_lexicon, new_vocabulary, side_texts
from lexgraft.models.seq2seq.building import new_translator
from lexgraft.models.seq2seq.exporting import export_translator
from lexgraft.models.seq2seq.languages import set_languages
from lexgraft.models.seq2seq.loading import load_translator
from lexgraft.models.seq2seq.translator import SIDES, Translator
from lexgraft.models.vocabulary import Vocabulary
from lexgraft.spec.work import Work
from lexgraft.training.device import Device, derived_seed, prepare_device
from lexgraft.training.loop import train
from lexgraft.training.optimiser import RATE_SCALE

# As a share of their spread. They have far to go, and a body at that rate forgets the parent.
ARBITRARY_ROWS_RATE = 0.15


def run(work: Work) -> None:
    settings, device = work.settings(TranslatorJob), prepare_device()
    torch.manual_seed(derived_seed(work.seed, "translator"))
    bitexts = read_bitexts(work, settings.pairs)
    model = _first_model(work, settings, bitexts)
    controls = {}
    if settings.lexicons and not settings.tokens:
        controls["no-swap"] = copy.deepcopy(model)
    for index, spec in enumerate(settings.lexicons):
        change_lexicon(work, index, spec, model, bitexts)
    if settings.tokens:
        _train(work, settings, model, bitexts, device)
    learned = bitexts if settings.tokens or settings.lexicons else []
    write_seen(
        work.output,
        (row for one in learned for row in rows_of(one.train)),
        (row for one in bitexts if settings.tokens for row in rows_of(one.dev)),
        work.inputs.get("parent"),
    )
    export_translator(model, model.pair, work.output / "model")
    for pair in {one.pair.target: one.pair for one in bitexts}.values():
        if model.decoder_of.get(pair.target):
            export_translator(model, pair, work.output / "decoders" / pair.target)
    record_translations(work, settings.pairs[0], {"model": model} | controls, work.output, device)


def _first_model(work: Work, settings: TranslatorJob, bitexts: list[Bitext]) -> Translator:
    pairs = [one.pair for one in bitexts]
    if shape := settings.shape:
        vocabularies: dict[str, Vocabulary] = {}
        for sides in [[*SIDES]] if shape.vocabulary == "shared" else [[side] for side in SIDES]:
            learned = new_vocabulary(side_texts(bitexts, sides), shape.vocab_size)
            vocabularies |= dict.fromkeys(sides, learned)
        model = new_translator(shape, vocabularies)
    elif settings.pretrained:
        model = load_translator(settings.pretrained.path)
    else:
        model = load_translator(pair_folder(work.inputs["parent"], pairs[0].target))
    model.beams = settings.beams
    if settings.decoders == "separate":
        _give_own_decoders(model, [pair.target for pair in pairs], work.inputs.get("parent"))
    if added := set_languages(model, pairs, settings.codes, settings.prompts, settings.tokens > 0):
        work.warn(f"Language codes that the model lacked were added: {', '.join(added)}.")
    return model


def _give_own_decoders(model: Translator, targets: list[str], parent: Path | None) -> None:
    """A language goes on from the parent's decoder for it."""
    model.give_own_decoders(list(dict.fromkeys(targets)))
    for language, index in model.decoder_of.items():
        if parent and (folder := pair_folder(parent, language)) != pair_folder(parent, targets[0]):
            earlier = load_translator(folder)
            model.decoders[index].load_state_dict(earlier.decoders[0].state_dict())
            if model.adapters:
                model.adapters[1 + index] = earlier.adapters[1]


def _train(
    work: Work, settings: TranslatorJob, model: Translator, bitexts: list[Bitext], device: Device
) -> None:
    if model.adapters and settings.adapters not in (None, model.bottleneck):
        raise UserError(f"`adapters`: the model already has adapters of size {model.bottleneck}.")
    if settings.adapters and not model.adapters:
        model.add_adapters(settings.adapters)
    model.freeze(settings.freeze)
    objective = TranslationObjective(work, settings, model, bitexts, device)
    mixture = Mixture(objective.sources, settings, settings.tokens, work.seed)
    rate = usual_rate(settings, model)
    if any(map(_is_arbitrary_source, settings.lexicons)):
        rows = model.source.rows
        own_rate = ARBITRARY_ROWS_RATE * float(rows.detach().std())
        setattr(rows, RATE_SCALE, max(1, own_rate / (settings.learning_rate or rate)))
    progress = train(
        work,
        device,
        model,
        mixture,
        objective.loss,
        settings,
        tokens=settings.tokens,
        rate=rate,
        evaluate=objective.evaluate if objective.judges else None,
        loss_weight=mixture.loss_weight,
        keep_best=True,
    )
    mixture.record(work, progress.step)
    objective.anchor.record(work)
    work.record("parameters", sum(weight.numel() for weight in model.parameters()), split="train")


def _is_arbitrary_source(spec: LexiconSpec) -> bool:
    return spec.init in ("assigned", "random") and spec.sides == ["source"] and not spec.extend


def usual_rate(settings: TranslatorJob, model: Translator) -> float:
    narrowness = 128 / max(128, model.encoder.width)
    if settings.optimiser == "muon":
        return float((8e-3 if settings.shape else 3e-3) * narrowness**0.5)
    return float(2e-3 * narrowness**0.5 if settings.shape else 1e-3 * narrowness)
