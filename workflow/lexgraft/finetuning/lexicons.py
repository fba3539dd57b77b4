"""The model through which each language of a fine-tuning job is read. All share one encoder."""

from pathlib import Path

import torch
from torch import Tensor, nn

from lexgraft.config.finetuning import FinetuneJob
from lexgraft.errors import UserError
from lexgraft.models.adapters import Adapters
from lexgraft.models.checkpoint import load_lexicon, load_model, save_lexicon, save_model
from lexgraft.models.encoder import Encoder
from lexgraft.models.lexicon import Lexicon, new_vocabulary
from lexgraft.models.model import Model
from lexgraft.models.parts import body_weights, freeze
from lexgraft.spec.names import numbered
from lexgraft.spec.work import Work
from lexgraft.tasks.task_model import part_folder


class PrivateLexicon(Lexicon):
    """Another lexicon's rows, with what one language trains for itself."""

    def __init__(self, base: Lexicon, encoder: Encoder, private: list[str], tag: bool) -> None:
        if base.characters:
            raise UserError("`tag` and `private` need a table of rows, which `elmo` has not.")
        names = list(dict.fromkeys([*base.own_names, *private]))
        super().__init__(
            base.vocabulary,
            encoder,
            size=len(base.rows),
            own_weights=names,
            owns_unknown=base.owns_unknown,
            owns_end=base.owns_end,
        )
        self.rows, self.output_rows, self.bias = base.rows, base.output_rows, base.bias
        self.adapters = base.adapters
        for name, weight in self.own_weights.items():
            weight.data.copy_(base.own_weights.get(name, weight))
            weight.requires_grad_(name in private)
        self.tag = nn.Parameter(torch.zeros(self.rows.shape[1])) if tag else None

    def embed(self, ids: Tensor, specials: Tensor) -> Tensor:
        embeds = super().embed(ids, specials)
        return embeds if self.tag is None else embeds + self.tag * (self.slots[ids, None] < 0)

    def fold_tag(self) -> None:
        """Into the rows, so that the saved model is an ordinary one."""
        if self.tag is not None:
            self.rows, self.tag = nn.Parameter((self.rows + self.tag).detach()), None


def trainable_models(work: Work, settings: FinetuneJob) -> list[Model]:
    """The first language has no tag, and its private weights are the encoder's."""
    original = load_model({"encoder": work.inputs["encoder"]})
    encoder, usual = original.encoder, original.lexicon
    freeze(encoder, [], settings.freeze)
    if "encoder" not in settings.freeze:
        encoder.pooling = None
    if settings.adapters:
        encoder.adapters = Adapters(encoder.body, settings.adapters)
    if settings.lexicon == "new":
        vocabulary = new_vocabulary(work.inputs["corpus"], original.vocabulary, encoder)
        usual = Lexicon(vocabulary, encoder, characters=encoder.body.two_way)
        usual.draw_rows()
    private = _private_weights(encoder, settings)
    labelled = {source.reader for source in settings.sources}
    models = []
    for index in range(settings.readers):
        named = work.inputs.get(numbered("learned", index))
        lexicon = load_lexicon(named, encoder) if named else usual
        lexicon.requires_grad_(settings.lexicon != "frozen" and "embeddings" not in settings.freeze)
        if index and index in labelled and (private or settings.tag):
            lexicon = PrivateLexicon(lexicon, encoder, private, bool(settings.tag))
        models.append(Model(encoder, lexicon))
        if settings.lexicon != "new":
            models[-1].noise = settings.noise * float(lexicon.rows.detach().std(0).mean())
    return models


def _private_weights(encoder: Encoder, settings: FinetuneJob) -> list[str]:
    names = body_weights(encoder, settings.private or [])
    trained = [name for name in names if encoder.body.get_parameter(name).requires_grad]
    if names and not trained:
        raise UserError("All that `private` names is frozen, so the copies would not differ.")
    return trained


def save_models(models: list[Model], artifact: Path) -> None:
    save_model(models[0], artifact)
    for index, model in enumerate(models):
        if isinstance(model.lexicon, PrivateLexicon):
            model.lexicon.fold_tag()
        if model.lexicon is not models[0].lexicon:
            save_lexicon(model.lexicon, part_folder(artifact, "readers", index))
