"""Learn a lexicon for a new language on an encoder."""

import torch

from lexgraft.analysis.generated_text import BeforeAndAfter
from lexgraft.analysis.meaning import check_meaning
from lexgraft.config.embeddings import EmbedJob
from lexgraft.errors import UserError
from lexgraft.initialisers.calibration import calibrate, hold_layout_tokens, safe_output_rate
from lexgraft.initialisers.graft_check import graft_check
from lexgraft.initialisers.initialise import initialise_embeddings
from lexgraft.models.checkpoint import load_lexicon, load_model, save_lexicon, save_model
from lexgraft.models.encoder import Encoder
from lexgraft.models.lexicon import Lexicon, new_vocabulary
from lexgraft.models.model import Model
from lexgraft.models.parts import body_weights, freeze
from lexgraft.spec.checkpoints import NO_LANGUAGE_HEAD
from lexgraft.spec.initialisers import MAP_VECTORS
from lexgraft.spec.work import Work
from lexgraft.training.device import derived_seed, prepare_device
from lexgraft.training.lm import LanguageCorpus, train_language_model
from lexgraft.training.optimiser import RATE_SCALE

# As a share of the rows' spread. Faster rates lose more of a good start than they gain.
GENTLE_RATE, GENERATIVE_RATE = 0.01, 0.02


def run(work: Work) -> None:
    settings = work.settings(EmbedJob)
    device = prepare_device()
    original = load_model({"encoder": work.inputs["encoder"]})
    encoder = original.encoder
    if settings.tokens and not encoder.models_language:
        raise UserError(NO_LANGUAGE_HEAD)
    torch.manual_seed(derived_seed(work.seed, "embed"))
    source = _new_source(work, settings, original)
    freeze(encoder, [source.model.lexicon], settings.freeze)
    if not (with_bias := _trains_bias(settings, encoder)):
        bias = source.model.lexicon.bias.requires_grad_(False)
        if settings.init != "keep":
            bias.zero_()
    if settings.most_passes:
        tokens = min(settings.tokens, settings.most_passes * source.tokens_in_a_pass())
        settings = settings.model_copy(update={"tokens": tokens})
    if settings.precondition is None:
        # Steps that move many rows at once would undo a good start.
        suits = settings.init == "random" and not settings.generates
        settings = settings.model_copy(update={"precondition": suits})
    frozen = "encoder" in settings.freeze
    rate, writing = _usual_rate(work, settings, original), None
    if settings.generates and encoder.models_language:
        writing = BeforeAndAfter(original.to(device.place), source.model.vocabulary, source.corpus)
        if settings.inherits_specials:
            calibrate(source, device, with_bias)
        hold_layout_tokens(source, device)
        if settings.tokens and (rows := source.model.lexicon.output_rows) is not None:
            setattr(rows, RATE_SCALE, min(1, safe_output_rate(source, device) / rate))
    if encoder.models_language:
        train_language_model(work, device, [source], settings, rate)
    if writing:
        writing.save(work, source.model)
        work.facts["metric"] = "bits_per_byte"
    if not frozen:
        save_model(source.model, work.output)
        return
    save_lexicon(source.model.lexicon, work.output)
    # These two starts leave a causal model its own tokens, so it cannot have lost their meaning.
    if writing and settings.init in ("keep", "translations"):
        return
    if encoder.models_language:
        own_corpus = work.inputs.get("own_corpus")
        check = graft_check(original, own_corpus, source.model, source.corpus, device)
        work.facts["graft_check"] = check
    check_meaning(work, original, source.model, device)
    if settings.export_like:
        from lexgraft.models.export import export_like

        export_like(settings.export_like.path, source.model.cpu(), work.output / "model")


def _trains_bias(settings: EmbedJob, encoder: Encoder) -> bool:
    if settings.output_bias is not None:
        return settings.output_bias
    family = encoder.body.family
    return not settings.generates or family.recurrent or family.last_norm is not None


def _usual_rate(work: Work, settings: EmbedJob, original: Model) -> float:
    rate = 5e-3 * float(128 / max(128, original.encoder.body.width)) ** 0.5
    if "encoder" not in settings.freeze:
        return rate * (0.6 if settings.optimiser == "muon" else 0.1)
    spread = float(original.lexicon.rows.detach().std(0).mean())
    if settings.generates and settings.init != "random":
        return GENERATIVE_RATE * spread
    if settings.init in MAP_VECTORS or "lexicon" in work.inputs:
        return GENTLE_RATE * spread
    return rate


def _new_source(work: Work, settings: EmbedJob, original: Model) -> LanguageCorpus:
    encoder, corpus = original.encoder, work.inputs["corpus"]
    keeps = settings.init == "keep"
    if graft := work.inputs.get("lexicon"):
        original = Model(encoder, load_lexicon(graft, encoder))
    vocabulary = original.vocabulary
    if settings.inherits_specials:
        vocabulary = vocabulary.heir(corpus)
    elif not keeps:
        vocabulary = new_vocabulary(corpus, vocabulary, encoder)
    frozen = "encoder" in settings.freeze
    # On a frozen body, the rows that read a token and those that predict it start and learn apart.
    unties = settings.inherits_specials or (settings.generates and frozen and settings.tokens)
    # An encoder that trains learns the sentence end itself, unless the lexicon has a row for it.
    owns_end = frozen or unties or (keeps and original.lexicon.owns_end)
    lexicon = Lexicon(
        vocabulary,
        encoder,
        size=len(original.lexicon.rows) if keeps else None,
        own_weights=body_weights(encoder, settings.own),
        adapters=settings.adapters,
        owns_end=encoder.body.causal and bool(owns_end),
        untied=bool(unties) or original.lexicon.output_rows is not None,
    )
    source = LanguageCorpus(Model(encoder, lexicon), corpus)
    if keeps:
        kept = {"output_rows": original.lexicon.predicting_rows} | original.lexicon.state_dict()
        lexicon.load_state_dict(kept, strict=False)
        original.lend_special_rows(lexicon, vocabulary.special_ids)
    else:
        initialise_embeddings(work, settings, original, lexicon)
        lexicon.initialise_bias(source.target_counts())
    return source
