"""Score sentence retrieval from one language into the encoder's own."""

from functools import cache

from torch import Tensor

from lexgraft.config.finetuning import RetrievalJob
from lexgraft.errors import UserError
from lexgraft.models.checkpoint import load_lexicon, load_model
from lexgraft.models.encoder import Encoder
from lexgraft.models.model import Model
from lexgraft.spec.work import Work
from lexgraft.tasks.base import Columns
from lexgraft.tasks.retrieval import Retrieval, nearest, sentence_vectors, usual_layer
from lexgraft.tasks.scoring import (
    Predictor,
    baseline,
    record_graft_check,
    record_scores,
    scored_splits,
)
from lexgraft.training.device import prepare_device


def run(work: Work) -> None:
    device = prepare_device()
    own = load_model({"encoder": work.inputs["encoder"]})
    layer = _layer(work.settings(RetrievalJob).layer, own.encoder)
    work.facts.update({"device": device.facts["device"], "layer": layer})

    @cache
    def candidates(translations: tuple[str, ...]) -> Tensor:
        return sentence_vectors(own, list(translations), layer, device)

    def through(model: Model) -> Predictor:
        def predict(_split: str, data: Columns) -> list[str]:
            queries = sentence_vectors(model, data["text"], layer, device)
            found = nearest(queries, candidates(tuple(data["translation"])))
            return [data["translation"][index] for index in found]

        return predict

    conditions = {"model": through(own)}
    if "lexicon" in work.inputs:
        swapped = Model(own.encoder, load_lexicon(work.inputs["lexicon"], own.encoder))
        conditions = {"model": through(swapped), "no-swap": through(own)}
        record_graft_check(work)
    task = Retrieval()
    record_scores(work, task, conditions | {"majority": baseline(task)}, _parallel_splits(work))


def _layer(asked: int | None, encoder: Encoder) -> int:
    depth = encoder.body.depth
    if asked is not None and asked > depth:
        raise UserError(f"`layer` is {asked}, and this encoder has {depth} layers.")
    return usual_layer(encoder) if asked is None else asked


def _parallel_splits(work: Work) -> dict[str, Columns]:
    translations = scored_splits(work.inputs["translations"])
    splits = {}
    for split, data in scored_splits(work.inputs["data"]).items():
        if split in translations:
            splits[split] = data | {"translation": translations[split]["text"]}
            if len(data["text"]) != len(translations[split]["text"]):
                raise UserError(f"The two languages' {split} data differ in their number of rows.")
    return splits
