"""The Python API: the manual's examples as they stand, and its answers against `transformers`."""

import subprocess
import sys
from contextlib import chdir

import numpy as np
import pytest
import torch
import transformers

import lexgraft
from grafting import cipher
from lexgraft.store.manifest import write_json
from manual.pages import CHECKOUT, blocks, parsed
from running import run_study
from tasks import plain, toys
from workflow.studies import tiny_study

PAGE = CHECKOUT / "docs" / "api.md"
*STUDY_EXAMPLES, GRAFT_EXAMPLE = blocks(PAGE, "python")


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    """What the examples define. The jobs run here first, which spares each its start-up."""
    folder, (config,) = tmp_path_factory.mktemp("api"), blocks(PAGE, "yaml")
    (folder / "toy.yaml").write_text(config)
    names = {"finished": run_study(parsed(config, folder) | {"seeds": [0]}, folder)}
    with chdir(folder):
        exec("\n".join(STUDY_EXAMPLES), names)
    return names


def test_importing_loads_no_library():
    script = (
        "import sys; known = {*sys.modules}; import lexgraft; print(*sys.modules.keys() - known)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name for name in loaded if name.split(".")[0] not in sys.stdlib_module_names} == {
        "lexgraft"
    }


def test_every_name_is_documented():
    for name in lexgraft.__all__:
        assert getattr(lexgraft, name).__doc__ and name in PAGE.read_text("utf-8")


def test_a_study_gives_its_scores_and_the_model_that_made_them(names):
    study, rows = names["study"], toys.predictions(names["finished"].artifact("swap"))
    found = study.load("small/tagger/sister").predict([r["text"] for r in rows], pretokenised=True)
    labels = [word["label"] for one in found for word in one["words"]]
    gold = [label for row in rows for label in row["gold"]]
    (accuracy,) = names["scores"].query("condition == 'model' and split == 'test'").value
    assert np.mean(np.array(labels) == gold) == pytest.approx(accuracy)
    findings = (study.folder / "findings.txt").read_text("utf-8")
    assert f"accuracy {accuracy:.3f}" in findings and "Caution: This study has 1 seed" in findings
    assert study.report.is_file()


def test_a_model_and_its_export_generate_alike(names):
    model, exported = names["model"], names["exported"]
    samples = [model.generate(max_tokens=8, seed=seed) for seed in range(4)]
    assert samples == [exported.generate(max_tokens=8, seed=seed) for seed in range(4)]
    assert len(set(samples)) > 2


def test_generation_and_states_are_those_of_transformers(tmp_path):
    toys.hub_model("gpt2", tmp_path)
    ours, (model, tokenizer) = lexgraft.load(tmp_path), plain.load(tmp_path, "CausalLM")
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer("the cat").input_ids]])
    added = model.generate(ids, max_new_tokens=6, do_sample=False)[0, ids.shape[1] :]
    found = ours.generate("the cat", max_tokens=6, temperature=0)
    assert found == tokenizer.decode(added, skip_special_tokens=True) != ""

    texts = ["the cat sees maria under the window", "oslo", "lima and " * 30]
    *short, long = ours.hidden_states(texts, layer=1)
    for text, (tokens, vectors) in zip(texts, short, strict=False):
        output = model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
        assert tokens == tokenizer.tokenize(text)
        np.testing.assert_allclose(vectors, output.hidden_states[1][0].detach(), atol=1e-5)
    assert long.tokens == tokenizer.tokenize(texts[2]) and len(long.vectors) == len(long.tokens)
    assert len(long.tokens) > toys.LONGEST_INPUT


def test_a_run_is_chosen_by_seed_and_swept_setting(tmp_path):
    config = tiny_study() | {"seeds": [1, 0], "embeddings": {}, "finetuning": {}, "probes": {}}
    shape = {"language": "alpha", "layers": 1, "tokens": 0, "sweep": {"width": [8, 16]}}
    finished = run_study(config | {"encoders": {"small": shape}}, tmp_path)
    write_json(finished.folder / "jobs/report.json", finished.request)
    finished.metrics.to_parquet(finished.folder / "metrics.parquet")
    study = lexgraft.open_study(finished.folder)

    def vectors(width, **columns):
        model = study.load("small", {"pretrain.width": width}, **columns)
        return model.hidden_states(["a"])[0].vectors

    assert (vectors(8).shape[1], vectors(16).shape[1]) == (8, 16)
    assert (vectors(8) == vectors(8, seed=0)).all() and (vectors(8) != vectors(8, seed=1)).any()
    with pytest.raises(lexgraft.UserError, match=r"several runs.* pretrain\.width: 8, 16$"):
        study.load("small")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("study.load('small/sistr')", "Did you mean `small/sister`"),
        ("study.load('small', seed=5)", "no run with seed=5. It has: 0"),
        ("model.predict(['a'])", "not fine-tuned"),
        ("study.load('small/tagger').generate()", "Only a causal language model"),
        ("model.hidden_states('a')", "a list of texts"),
        ("model.hidden_states(['a'], layer=2)", "layers 0 to 1"),
        ("lexgraft.load(study.folder)", "holds no model"),
        ("lexgraft.open_study(study.folder.parent)", "holds no finished study"),
        ("lexgraft.run_study(study.folder.parents[1] / 'toy.yaml', config={'seed': 1})", "seeds"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(names, call, message):
    with pytest.raises(lexgraft.UserError, match=message):
        eval(call, names)


def test_a_job_that_fails_raises_its_cause(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_bytes(b"caf\xe9")
    (tmp_path / "config.yaml").write_text("{study: s, languages: {fr: {text: text.txt}}}")
    with pytest.raises(lexgraft.UserError, match=r"text\.txt:1: not UTF-8"):
        lexgraft.run_study(cores=1)


@pytest.mark.system
def test_the_graft_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cipher.checkpoint(tmp_path / "english-model")
    cipher.write_pairs(tmp_path / "pairs.tsv", cipher.pairs(200))
    exec(GRAFT_EXAMPLE, names := {"lexgraft": lexgraft})
    fill = transformers.pipeline("fill-mask", model=str(names["folder"]), device="cpu")
    assert fill.tokenizer.tokenize(cipher.CIPHER["cat"])[1:] == [] and fill("[MASK]")
    assert len(names["states"].vectors) == len(names["states"].tokens)
