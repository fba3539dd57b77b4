"""Checkpoints from elsewhere, scored as they are or refused, and sentence retrieval."""

import gzip
import json
import os
from pathlib import Path

import huggingface_hub
import pytest
import torch
import transformers

from lexgraft.errors import UserError
from lexgraft.models.pretrained import import_model
from lexgraft.planning.loading import parse_study
from lexgraft.planning.planner import plan_study
from lexgraft.tasks.labelling import load
from running import run_study
from tasks import plain, toys

READY = {
    "tags": ("bert", "TokenClassification", ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]),
    "pairs": ("roberta", "SequenceClassification", ["per", "loc"]),
    "answers": ("distilbert", "QuestionAnswering", ["start", "end"]),
}
OWN = {"language": "l1", "layers": 2, "width": 16, "tokens": 0}


def sentence(rng, language):
    words = [word for some in toys.WORDS.values() for word in some if word != "slowly"]
    return {"text": " ".join(toys.spelt(rng.sample(words, 5), language))}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("untrained")


@pytest.fixture(scope="module")
def config(folder):
    both = toys.hub_model("xlm-roberta", folder / "both", max_position_embeddings=100)
    encoders = {"own": OWN, "both": both | {"language": ["l1", "l2"]}}
    for name, (family, kind, labels) in READY.items():
        auto = getattr(transformers, f"AutoModelFor{kind}")
        encoders[name] = toys.hub_model(
            family, folder / name, auto, id2label=dict(enumerate(labels))
        )
    tasks = {
        "tags": toys.task(folder, "tagging", toys.tagged),
        "pairs": toys.task(folder, "classification", toys.pair),
        "answers": toys.task(folder, "qa", toys.question),
        "parallel": toys.task(folder, "retrieval", sentence),
    }
    del tasks["parallel"]["data"]["l1"]["train"], tasks["parallel"]["data"]["l1"]["dev"]
    return toys.study(folder, encoders=encoders, tasks=tasks)


@pytest.fixture(scope="module")
def study(config, folder):
    finetuning = {name: {"encoders": [name], "task": name, "tokens": 0} for name in READY}
    finetuning["tagger"] = {
        "encoders": ["both"],
        "task": "tags",
        "tokens": 200,
        "learning_rate": 1e-4,
    }
    finetuning["search"] = {"encoders": ["both", "own"], "task": "parallel", "layer": 1}
    graft = {"encoders": ["own"], "language": "l2", "init": "random", "tokens": 0}
    return run_study(config | {"finetuning": finetuning, "embeddings": {"graft": graft}}, folder)


def scored(study, name, language="l1"):
    rows = toys.predictions(study.artifact("finetune", finetuning=name, language=language))
    return [row["text"] for row in rows], [row["predicted"] for row in rows]


def test_ready_checkpoints_predict_what_transformers_does(study, folder):
    texts, tags = scored(study, "tags")
    assert plain.tags(folder / "tags", [text.split() for text in texts]) == tags
    texts, answers = scored(study, "answers")
    assert plain.answers(folder / "answers", [text.split("\n") for text in texts]) == answers
    texts, labels = scored(study, "pairs")
    pairs = [tuple(text.split("\n")) for text in texts]
    theirs = plain.classes(folder / "pairs", pairs)[0]
    assert [label.upper() for label in theirs] == labels
    assert [one["label"] for one in load(folder / "pairs").label(pairs)] == theirs


def test_a_multilingual_model_is_scored_zero_shot_with_no_swap(study):
    texts, tags = scored(study, "tagger", "l2")
    export = study.artifact("finetune", finetuning="tagger", language="l1") / "model"
    assert plain.tags(export, [text.split() for text in texts]) == tags
    nodes = [node for node in study.plan.nodes if node.labels.finetuning == "tagger"]
    assert [(node.job.script, node.labels.supervision) for node in nodes] == [
        ("finetune", "supervised"),
        ("score", "zero-shot"),
    ]


@torch.no_grad()
def test_retrieval_finds_the_nearest_centred_mean_state(study, folder):
    rows = toys.predictions(study.artifact("finetune", finetuning="search", encoder="both"))
    model = transformers.AutoModel.from_pretrained(folder / "both")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder / "both")

    def vector(text):
        return model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0)

    queries, golds = (torch.stack([vector(row[key]) for row in rows]) for key in ("text", "gold"))
    queries, golds = queries - queries.mean(0), golds - golds.mean(0)
    nearest = torch.cosine_similarity(queries[:, None], golds, dim=-1).argmax(1)
    assert [row["predicted"] for row in rows] == [rows[index]["gold"] for index in nearest]


def test_retrieval_reads_l2_through_each_lexicon(study):
    swapped = study.artifact("swap", finetuning="search")
    own = study.artifact("finetune", finetuning="search", encoder="own")
    found = [
        [row["predicted"] for row in toys.predictions(*source)]
        for source in ((swapped, "model"), (swapped, "no-swap"), (own, "model"))
    ]
    assert found[0] != found[1] == found[2]
    assert toys.score(study, "accuracy", "majority", stage="swap") == 1 / len(found[0])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"task": "tags", "tokens": 0}, "x.tokens: 0 scores"),
        ({"task": "tags", "layer": 1}, "x.layer: only a `retrieval`"),
        ({"task": "parallel", "layer": 3}, "x.layer: 'own' has only 2"),
        ({"task": "parallel", "tokens": 500}, "x.tokens: retrieval trains nothing"),
        ({"task": "parallel", "repeats": 2}, "x.repeats"),
    ],
)
def test_settings_without_an_effect_are_refused(config, entry, message):
    with pytest.raises(UserError, match=message):
        plan_study(parse_study(config | {"finetuning": {"x": {"encoders": ["own"], **entry}}}))


def test_a_checkpoint_without_the_head_is_refused(config, folder):
    entry = {"encoders": ["tags"], "task": "answers", "tokens": 0}
    with pytest.raises(UserError, match="none for `qa`"):
        run_study(config | {"finetuning": {"x": entry}}, folder)


def test_a_checkpoints_own_code_is_not_run(tmp_path):
    toys.hub_model("bert", tmp_path)
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((tmp_path / "config.json").read_text())
    classes = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    config |= {"model_type": "custom", "auto_map": classes}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="custom code"):
        import_model(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("route", ["by name", "through the index"])
def test_pickled_weights_are_not_read(tmp_path, monkeypatch, route):
    toys.hub_model("bert", tmp_path)
    weights = transformers.AutoModel.from_pretrained(tmp_path).state_dict()
    torch.save(weights, tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").rename(tmp_path / "other.safetensors")
    if route == "through the index":
        index = {"metadata": {}, "weight_map": dict.fromkeys(weights, "pytorch_model.bin")}
        (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("a pickle was opened"))
    with pytest.raises(UserError, match="safetensors"):
        import_model(tmp_path)


@pytest.mark.hub
@pytest.mark.parametrize("name", ["google/bert_uncased_L-2_H-128_A-2", "distilbert/distilgpt2"])
def test_real_models_go_through_every_stage(name, tmp_path):
    brief = {"encoders": ["hub"], "tokens": 300, "batch_tokens": 128, "evaluations": 1}
    config = toys.study(
        tmp_path,
        encoders={"hub": {"pretrained": name, "language": "l1"}},
        tasks={"tags": toys.task(tmp_path, "tagging", toys.tagged)},
        embeddings={"graft": brief | {"language": "l2", "init": "overlap"}},
        finetuning={"tagger": brief | {"task": "tags", "learning_rate": 1e-6}},
    )
    study = run_study(config, tmp_path)
    for job in (study.artifact("finetune", "finetune"), study.artifact("swap")):
        rows = toys.predictions(job)
        tags = plain.tags(job / "model", [row["text"].split() for row in rows])
        assert tags == [row["predicted"] for row in rows]


@pytest.mark.hub
@pytest.mark.real_data
def test_xquad_answers_are_those_of_the_usual_procedure():
    name = "distilbert/distilbert-base-cased-distilled-squad"
    folder = huggingface_hub.snapshot_download(name, allow_patterns=["*.json", "*.safetensors"])
    path = next(Path(os.environ["LEXGRAFT_DATA"]).glob("xquad/xquad.en.json*"))
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    paragraphs = [one for article in json.loads(content)["data"] for one in article["paragraphs"]]
    pairs = [(qa["question"], one["context"]) for one in paragraphs for qa in one["qas"]][::24]
    windows = {"truncation": "only_second", "max_length": 384, "stride": 128}
    expected = plain.answers(folder, pairs, return_overflowing_tokens=True, **windows)
    assert [one["answer"]["text"] for one in load(folder).label(pairs)] == expected
