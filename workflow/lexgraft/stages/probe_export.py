"""Write a vector for every word of some tasks' sentences."""

import pyarrow as pa
import pyarrow.parquet as pq
from safetensors.torch import save_file

from lexgraft.config.probes import FeatureExportJob
from lexgraft.probing.examples import Sentences, read_records
from lexgraft.probing.features import load_subject, word_features
from lexgraft.spec.names import task_role
from lexgraft.spec.work import Work


def run(work: Work) -> None:
    settings = work.settings(FeatureExportJob)
    sentences = Sentences()
    index = [
        {
            "task": name,
            "split": split,
            "sentence": number,
            "words": words,
            "row": sentences.add(words),
        }
        for name in settings.tasks
        for split, records in read_records(work.inputs[task_role(name)]).items()
        for number, record in enumerate(records)
        for words in (record["words"], record.get("other_words"))
        if words
    ]
    pq.write_table(pa.Table.from_pylist(index), work.output / "sentences.parquet")
    model, device, _ = load_subject(work, settings)
    features = word_features(
        model, device, sentences, settings.subword, work.scratch, layers=settings.layers
    )
    for layer, vectors in zip(settings.layers or range(len(features)), features, strict=True):
        save_file({"features": vectors.clone()}, work.output / f"layer-{layer}.safetensors")
