"""Each type of task is learned from files, and `lexgraft predict` labels raw text."""

import io
import json
from pathlib import Path

import pytest
import torch

from lexgraft.cli.__main__ import main
from lexgraft.errors import UserError
from lexgraft.store.manifest import read_manifest
from lexgraft.tasks.labelling import load
from running import run_study
from tasks import plain, toys

SMALL = {"language": "l1", "objective": "masked", "layers": 1, "width": 32, "max_length": 32}
QUICK = {"batch_tokens": 256, "learning_rate": 5e-3, "noise": 0, "dropout": 0, "evaluations": 2}
TASKS = {
    "names": ("tagging", toys.tagged, 6000),
    "trees": ("parsing", toys.tree, 10_000),
    "topics": ("classification", toys.classified, 8000),
    "documents": ("classification", toys.document, 25_000),
    "pairs": ("classification", toys.pair, 25_000),
    "answers": ("qa", toys.long_question, 25_000),
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learning")
    finetuning = {
        name: {"encoders": ["plain"], "task": name, "tokens": tokens, **QUICK}
        for name, (_, _, tokens) in TASKS.items()
    }
    finetuning["names"]["encoders"] += ["lstm"]
    finetuning["topics"]["encoders"] += ["lstm"]
    finetuning["adapted"] = finetuning["names"] | {"encoders": ["plain"], "adapters": 4}
    finetuning["frozen"] = finetuning["trees"] | {"lexicon": "new", "freeze": "encoder"}
    graft = {"language": "l2", "init": "random", "tokens": 500, "batch_tokens": 256}
    config = toys.study(
        folder,
        tasks={
            name: toys.task(folder, kind, draw, l2=name == "names")
            for name, (kind, draw, _) in TASKS.items()
        },
        encoders={
            "plain": SMALL | {"tokens": 0},
            "lstm": SMALL | {"tokens": 0, "architecture": "lstm"},
        },
        embeddings={
            "own": graft | {"encoders": ["plain"], "own": "norms"},
            "adapters": graft | {"encoders": ["plain"], "adapters": 4},
            "recurrent": graft | {"encoders": ["lstm"]},
        },
        finetuning=finetuning,
    )
    return run_study(config, folder)


def tuned(study, name, encoder="plain"):
    return study.artifact("finetune", "finetune", finetuning=name, encoder=encoder)


@pytest.fixture
def predict(study, tmp_path, capsys, monkeypatch):
    def run(name, content, *options, file="input.txt"):
        content = content if isinstance(content, bytes) else content.encode()
        if file == "-":
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        else:
            (file := tmp_path / file).write_bytes(content)
        capsys.readouterr()
        main(["predict", str(tuned(study, name) / "model"), str(file), *options])
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


@pytest.mark.parametrize(
    ("encoder", "name", "metric"),
    [
        ("plain", "names", "f1"),
        ("lstm", "names", "f1"),
        ("plain", "adapted", "f1"),
        ("plain", "trees", "las"),
        ("plain", "frozen", "las"),
        ("plain", "topics", "accuracy"),
        ("lstm", "topics", "accuracy"),
        ("plain", "documents", "accuracy"),
        ("plain", "pairs", "accuracy"),
        ("plain", "answers", "exact_match"),
    ],
)
def test_the_task_is_learned(study, encoder, name, metric):
    labels = {"stage": "finetune", "encoder": encoder, "finetuning": name, "language": "l1"}
    assert toys.score(study, metric, **labels) > 0.85
    assert toys.score(study, metric, "majority", **labels) < 0.7


def test_saved_predictions_give_the_recorded_score(study):
    rows = toys.predictions(tuned(study, "answers"), "majority")
    assert len(rows) == toys.SIZES["test"]
    right = sum(row["predicted"] in row["gold"] for row in rows) / len(rows)
    assert right == toys.score(study, "exact_match", "majority", finetuning="answers")


def test_plain_transformers_can_repeat_the_reading_of_a_long_document(study):
    model, tokenizer = plain.load(tuned(study, "documents") / "model", "SequenceClassification")
    for row in toys.predictions(tuned(study, "documents")):
        ids = tokenizer(row["text"], add_special_tokens=False).input_ids
        windows = [[0, *ids[start : start + 30], 2] for start in range(0, len(ids), 30)]
        logits = sum(len(window) * model(torch.tensor([window])).logits for window in windows)
        assert model.config.id2label[int(logits.argmax())] == row["predicted"]


@pytest.mark.parametrize(
    ("finetuning", "embeddings"),
    [("names", "own"), ("names", "adapters"), ("names", "recurrent"), ("adapted", "adapters")],
)
def test_one_call_loads_any_model(study, finetuning, embeddings):
    swapped = study.artifact("swap", finetuning=finetuning, embeddings=embeddings)
    rows = toys.predictions(swapped)
    labelled = load(swapped / "model").label([row["text"] for row in rows])
    tags = [[word["label"] for word in one["words"]] for one in labelled]
    assert tags == [row["predicted"] for row in rows]
    if embeddings == "own":
        assert plain.tags(swapped / "model", [row["text"].split() for row in rows]) == tags
    else:
        assert not (swapped / "model/config.json").exists(), "it would load without its adapters"


def test_a_model_is_exported_without_l2_data(study):
    swapped = study.artifact("swap", finetuning="topics", embeddings="own")
    assert read_manifest(swapped)["facts"]["scored"] is False
    texts = toys.sentences("l2")[:5]
    labels = [one["label"] for one in load(swapped / "model").label(texts)]
    assert plain.classes(swapped / "model", texts)[0] == labels


def test_predict_gives_words_and_spans_with_their_characters(predict):
    line = "the  cat\tsees maria  jon slowly. Cafe\u0301 😀 上海 the green oslo lima"
    first, second = predict("names", f"\ufeff{line}\r\n\r\n\u200b")
    assert (first["line"], first["text"], second["line"], second["words"]) == (1, line, 3, [])
    words = [line[word["start"] : word["end"]] for word in first["words"]]
    assert words == [word["text"] for word in first["words"]]
    assert words[5:11] == ["slowly", ".", "Cafe\u0301", "😀", "上", "海"]
    assert {"text": "maria  jon", "start": 14, "end": 24, "label": "PER"} in first["spans"]
    (whole,) = predict("names", line, "--pretokenised")
    assert [word["text"] for word in whole["words"]] == line.split()


def test_the_call_in_the_model_card_agrees_with_predict(study):
    folder = tuned(study, "names") / "model"
    call = (folder / "README.md").read_text().split("```python\n")[1].split("```")[0]
    assert call in (Path(__file__).parents[2] / "docs/tasks.md").read_text(encoding="utf-8")
    exec(call, names := {"folder": str(folder)})
    text = "the cat sees mariar jonas and the osloin limar"
    assert len(names["tag"].tokenizer.tokenize(text)) > len(text.split())
    spans = [(span["start"], span["end"], span["entity_group"]) for span in names["tag"](text)]
    (ours,) = load(folder).label([text])
    assert spans == [(span["start"], span["end"], span["label"]) for span in ours["spans"]] != []


def test_a_model_splits_words_as_its_training_data_did(tmp_path):
    def draw(rng, language):
        words = [*toys.filler(rng, 3, 6), "jon", "'s"]
        return {"words": words, "label": ["WORD"] * (len(words) - 1) + ["PART"]}

    config = toys.study(
        tmp_path,
        tasks={"pos": toys.task(tmp_path, "tagging", draw)},
        encoders={"plain": SMALL | {"tokens": 0}},
        embeddings={"l2": {"encoders": ["plain"], "language": "l2", "init": "random", "tokens": 0}},
        finetuning={"pos": {"encoders": ["plain"], "task": "pos", "tokens": 300, **QUICK}},
    )
    study = run_study(config, tmp_path)
    for artifact in (tuned(study, "pos"), study.artifact("swap")):
        (row,) = load(artifact / "model").label(["maria's o'clock"])
        assert [word["text"] for word in row["words"]] == ["maria", "'s", "o'clock"]


def test_predict_counts_heads_through_the_line(predict):
    (row,) = predict("trees", "the cat maria sees. The cat maria sees")
    assert [row["words"][index]["head"] for index in (1, 2, 6, 7)] == [3, 0, 8, 0]


def test_predict_classifies_and_answers(predict):
    assert predict("topics", "the cat and\tthe oslo")[0]["label"] == "LOC"
    rows = predict("pairs", "the cat oslo\tthe cat jon\nthe cat jon\tthe cat oslo")
    assert [row["label"] for row in rows] == ["PER", "LOC"]
    (row,) = predict("answers", "the cat\t" + "the  cat " * 30 + "lima sees the cat")
    assert row["answer"] == {"text": "lima", "start": 270, "end": 274}
    assert predict("answers", "") == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\tb\nno tab", "input.txt:2: .* tab"),
        (b"a\tb\ncaf\xe9\tb", "input.txt:2: not UTF-8"),
        (b"a\tb\tyes", "input.txt:1: .* found more"),
    ],
)
def test_predict_names_a_bad_line(predict, content, message):
    with pytest.raises(SystemExit, match=message):
        predict("pairs", content)


def test_predict_reads_standard_input(predict):
    content = "the cat oslo\n\nthe cat jon"
    assert predict("topics", content, file="-") == predict("topics", content) != []
    with pytest.raises(SystemExit, match="Error: standard input:2: not UTF-8"):
        predict("topics", b"a\ncaf\xe9", file="-")


@pytest.mark.parametrize("file", ["input.csv", "-"])
@pytest.mark.parametrize("delimiter", ",;")
def test_predict_reads_chosen_columns(predict, file, delimiter):
    header = "\ufeffid,Review,Other\r\n"
    rows = '1,"the cat\nthe oslo",the cat jon\r\n2,,\r\n3,the cat jon,the cat oslo\r\n'
    header, rows = header.replace(",", delimiter), rows.replace(",", delimiter)
    found = predict("topics", header + rows, "--column", "review", file=file)
    assert found == [
        {"line": 2, "text": "the cat\nthe oslo", "label": "LOC"},
        {"line": 5, "text": "the cat jon", "label": "PER"},
    ]
    found = predict("pairs", rows, "--no-header", "--column", "2", "--column", "3", file=file)
    assert [(row["line"], row["label"]) for row in found] == [(1, "PER"), (4, "LOC")]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("topics", "--column reviw", r"input.csv:1: no column .* 'review'\? A table .*-header.$"),
        ("topics", "--column id --column review", "reads one --column"),
        ("pairs", "--column review", "give --column twice"),
        ("pairs", "--column id --column review", "input.csv:3: one of the two columns is empty"),
        ("topics", "--column review --no-header", "a number from 1"),
        ("topics", "--column 3 --no-header", "there are only 2"),
    ],
)
def test_predict_explains_columns_that_do_not_fit(predict, model, options, message):
    with pytest.raises(SystemExit, match=message):
        predict(model, "id,review\n1,the cat\n2,\n", *options.split(), file="input.csv")


def test_wrong_folders_and_inputs_are_refused(study, tmp_path):
    for folder in (tmp_path, study.artifact("pretrain", encoder="plain")):
        with pytest.raises(UserError, match="no fine-tuned model"):
            load(folder)
    with pytest.raises(UserError, match="reads pairs"):
        load(tuned(study, "answers")).label(["a question alone"])
