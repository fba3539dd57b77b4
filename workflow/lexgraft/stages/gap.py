"""Measure the gap between languages in each layer, before fine-tuning and after."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import torch

from lexgraft.analysis.gap import gap, plane
from lexgraft.config.methods import GapJob
from lexgraft.errors import UserError
from lexgraft.models.checkpoint import load_lexicon, load_model
from lexgraft.models.model import Model
from lexgraft.spec.names import numbered
from lexgraft.spec.work import Work
from lexgraft.tasks.retrieval import mean_states
from lexgraft.tasks.scoring import scored_splits
from lexgraft.tasks.task_model import part_folder
from lexgraft.training.device import prepare_device

MOST_SENTENCES, MOST_POINTS = 1000, 200


def run(work: Work) -> None:
    settings, device = work.settings(GapJob), prepare_device()
    work.facts["device"] = device.facts["device"]
    split, texts = _parallel_texts(work, len(settings.languages))
    lexicons: dict[str, list[Path | None]] = {
        "before": [work.inputs.get(numbered("learned", reader)) for reader in settings.readers],
        "model": [part_folder(work.inputs["encoder"], "readers", r) for r in settings.readers],
    }
    points = []
    for condition, encoder in [("before", work.inputs["start"]), ("model", work.inputs["encoder"])]:
        usual = load_model({"encoder": encoder})
        layers, states = list(range(usual.encoder.body.depth + 1)), []
        for folder, own in zip(lexicons[condition], texts, strict=True):
            lexicon = usual.lexicon
            if folder and folder.is_dir():
                lexicon = load_lexicon(folder, usual.encoder)
            states.append(mean_states(Model(usual.encoder, lexicon), own, layers, device))
        for language, vectors in zip(settings.languages[1:], states[1:], strict=True):
            keys = {"condition": condition, "language": language, "split": split}
            for layer in layers:
                for metric, value in gap(vectors[layer], states[0][layer]).items():
                    work.record(metric, value, layer=layer, n=len(texts[0]), **keys)
        drawn = plane(torch.cat([vectors[-1, :MOST_POINTS] for vectors in states]))
        for language, own_points in zip(settings.languages, drawn.chunk(len(states)), strict=True):
            keys = {"condition": condition, "language": language}
            points += [keys | {"x": x, "y": y} for x, y in own_points.tolist()]
    pq.write_table(pa.Table.from_pylist(points), work.output / "map.parquet")


def _parallel_texts(work: Work, languages: int) -> tuple[str, list[list[str]]]:
    splits = [scored_splits(work.inputs[numbered("data", index)]) for index in range(languages)]
    for split in ("dev", "test"):
        texts = [own.get(split, {}).get("text", []) for own in splits]
        if len({len(own) for own in texts}) == 1 and len(texts[0]) > 1:
            return split, [own[:MOST_SENTENCES] for own in texts]
    raise UserError("`gap` needs dev or test data with the same rows in every language.")
