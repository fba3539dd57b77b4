"""A parent, its children and joint models, on toy languages."""

import json

import pandas as pd
import pytest
import sacrebleu
import torch

import lexgraft
from lexgraft.cli.__main__ import main
from lexgraft.errors import UserError
from lexgraft.models.seq2seq.loading import load_translator
from running import run_study
from translation.languages import generated, sentences, words, write_pairs

BLOCKS = ["source-embeddings", "encoder", "cross-attention", "decoder", "target-embeddings"]
LOOP = {"task": "toy", "batch_tokens": 400, "evaluations": 1, "dropout": 0, "beams": 1}
NEW = LOOP | {"layers": 1, "width": 32, "heads": 2, "learning_rate": 0.02, "tokens": 50_000}
CHILD = LOOP | {"parent": "parent", "pair": "bb-en", "shots": 60}
AGAIN = LOOP | {"parent": "parent", "pair": "aa-en", "tokens": 2000, "chosen_by": "loss"}
TWO = {"pair": ["aa-en", "aa-cc"]}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("translation")
    data = {pair: write_pairs(folder, pair) for pair in ("aa-en", "bb-en", "aa-cc")}
    listed = zip(words("aa"), words("bb"), strict=True)
    (folder / "words.tsv").write_text("".join(f"{old}\t{new}\n" for old, new in listed))
    languages = {}
    for name in ("aa", "bb"):
        (folder / f"{name}.txt").write_text("\n".join(sentences(name, 1500, name)))
        languages[name] = {"text": f"{name}.txt", "examples": "lines", "keep_copies": True}

    def run(report=False, **entries):
        config = {
            "study": "toy",
            "seeds": [0],
            "languages": languages,
            "tasks": {"toy": {"type": "translation", "data": data}},
            "translation": {"parent": NEW | {"pair": "aa-en", "beams": 3}} | entries,
        }
        return run_study(config, folder, report)

    return run


def final(study, name, metric="bleu", split="test", condition="model"):
    rows = study.metrics.query("finetuning == @name and metric == @metric and split == @split")
    return rows[rows.step.isna() & (rows.condition == condition)].value.tolist()


def artifact(study, name, stage="finetune", **labels):
    return study.artifact(stage, finetuning=name, **labels)


def test_scores_are_sacrebleus_of_what_every_way_of_using_the_model_gives(study, tmp_path, capfd):
    done = study(report=True)
    folder = artifact(done, "parent")
    saved = pd.read_parquet(folder / "predictions.parquet")
    saved = saved.query("split == 'test' and condition == 'model'")
    texts, outputs, gold = saved.text.tolist(), saved.predicted.tolist(), [saved.gold.tolist()]
    bleu = sacrebleu.BLEU()
    assert final(done, "parent") == pytest.approx([bleu.corpus_score(outputs, gold).score])
    assert final(done, "parent", "chrf") == pytest.approx(
        [sacrebleu.corpus_chrf(outputs, gold).score]
    )
    assert final(done, "parent")[0] > 80
    assert str(bleu.get_signature()) in (folder / "model" / "README.md").read_text()
    assert generated(folder / "model", texts) == outputs
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    capfd.readouterr()
    main(["predict", str(folder / "model"), str(tmp_path / "texts.txt")])
    assert [
        json.loads(row)["translation"] for row in capfd.readouterr().out.splitlines()
    ] == outputs


def test_the_report_and_the_api(study):
    done = study(report=True)
    assert "BLEU signature: nrefs:1|case:mixed" in (done.folder / "report.html").read_text()
    model = lexgraft.load(artifact(done, "parent") / "model")
    (text,), (expected,) = (sentences(language, 1, "test") for language in ("aa", "en"))
    assert model.translate([text, " ", text], beams=2) == [expected, "", expected]
    assert model.predict([text]) == [{"translation": expected}]
    with pytest.raises(UserError, match="writes one language"):
        model.translate([text], target="cc")


@pytest.mark.parametrize(
    "start",
    [
        "translations",
        {"init": "translations", "extend": False},
        {"init": "translations", "dictionary": "words.tsv"},
        {"init": "dictionary", "dictionary": "words.tsv", "extend": True},
        {"init": "aligned", "dictionary": "words.tsv"},
        {"init": "mapped", "dictionary": "words.tsv"},
    ],
    ids=str,
)
def test_a_good_start_reads_a_new_language_without_training(start, study):
    done = study(child=CHILD | {"tokens": 0, "shots": 300, "source": start})
    assert final(done, "child")[0] > 50
    assert final(done, "child", condition="no-swap")[0] < 10


def test_the_report_sets_a_graft_against_no_swap(study):
    done = study(report=True, child=CHILD | {"tokens": 0, "shots": 300, "source": "translations"})
    findings = (done.folder / "findings.txt").read_text()
    assert "child reaches BLEU" in findings
    assert "for child (no-swap)" in findings


def test_a_new_target_is_written_without_training(study):
    done = study(
        child=CHILD
        | {"pair": "aa-cc", "tokens": 0, "target": {"init": "translations", "extend": False}}
    )
    assert final(done, "child")[0] > 50


def test_assigned_rows_are_the_parents_and_learn_faster_than_a_new_model(study):
    child = CHILD | {"source": "assigned", "learning_rate": 0.05, "tokens": 12_000}
    done = study(
        start=CHILD | {"source": "assigned", "tokens": 0},
        child=child | {"freeze": BLOCKS[1:]},
        scratch=NEW | {"pair": "bb-en", "shots": 60, "tokens": 12_000},
    )
    new = load_translator(artifact(done, "start", "swap") / "model").source.rows
    old = load_translator(artifact(done, "parent") / "model").source.rows
    assert (new[:, None] == old).all(2).any(1).all()
    assert final(done, "start")[0] < 10
    assert final(done, "child")[0] > final(done, "scratch")[0] + 20


def weights_by_block(folder):
    from transformers import AutoModelForSeq2SeqLM

    blocks = {block: [] for block in BLOCKS}
    for name, weight in (
        AutoModelForSeq2SeqLM.from_pretrained(folder / "model").state_dict().items()
    ):
        if "embed_tokens" in name:
            blocks[BLOCKS[0] if "encoder" in name else BLOCKS[-1]].append(weight.flatten())
        elif name.startswith(("model.encoder", "model.decoder")):
            block = "cross-attention" if "encoder_attn" in name else name.split(".")[1]
            blocks[block].append(weight.flatten())
    return {block: torch.cat(weights) for block, weights in blocks.items()}


@pytest.mark.parametrize("block", BLOCKS)
def test_a_frozen_block_stays_and_the_others_move(block, study):
    done = study(child=AGAIN | {"freeze": block})
    before, after = (weights_by_block(artifact(done, name)) for name in ("parent", "child"))
    assert [name for name in BLOCKS if before[name].equal(after[name])] == [block]


def test_anchor_dropout_and_patience_apply(study):
    done = study(
        free=AGAIN | {"anchor": 0},
        held=AGAIN | {"anchor": 10},
        noisy=AGAIN | {"dropout": 0.5},
        stops=AGAIN | {"tokens": 20_000, "evaluations": 20, "patience": 2, "learning_rate": 0.3},
    )
    moved = {
        name: final(done, name, "distance_from_start", "train")[0] for name in ("free", "held")
    }
    assert moved["held"] < moved["free"] / 2
    losses = done.metrics.query("metric == 'loss' and split == 'train'").set_index("finetuning")
    assert losses.value["noisy"] > losses.value["free"] + 0.3
    assert final(done, "stops", "tokens", "train")[0] < 10_000


@pytest.mark.parametrize("decoders", ["shared", "separate"])
def test_one_encoder_writes_the_language_that_it_is_asked_for(decoders, study):
    done = study(joint=NEW | TWO | {"tokens": 90_000, "decoders": decoders})
    assert min(scores := final(done, "joint")) > 60
    assert len(scores) == 2
    texts, found = sentences("aa", 5, "test"), {}
    for pair in TWO["pair"]:
        folder = artifact(done, "joint", language=pair)
        assert set(" ".join(generated(folder / "model", texts)).replace(".", "").split()) <= {
            *words(pair[3:])
        }
        found[pair] = weights_by_block(folder)
    same = [block for block in BLOCKS if found["aa-en"][block].equal(found["aa-cc"][block])]
    assert same == (BLOCKS if decoders == "shared" else [*BLOCKS[:2], BLOCKS[-1]])


def test_a_child_goes_on_from_each_languages_own_decoder(study):
    separate = TWO | {"decoders": "separate"}
    done = study(
        joint=NEW | separate | {"tokens": 90_000},
        child=AGAIN | separate | {"parent": "joint", "freeze": BLOCKS[2:]},
    )
    before, after = (
        weights_by_block(artifact(done, name, language="aa-cc")) for name in ("joint", "child")
    )
    assert before["decoder"].equal(after["decoder"])


def test_a_language_that_the_lexicon_cannot_spell_is_warned_of(study):
    folder = artifact(
        study(child=LOOP | {"parent": "parent", "pair": "bb-en", "tokens": 0}), "child"
    )
    assert "source tokens are unknown" in (folder / "manifest.json").read_text()


def test_pairs_are_sampled_by_temperature_and_weighted(study):
    joint = NEW | TWO | {"shots": 100, "tokens": 12_000, "batch_tokens": 100, "chosen_by": "loss"}
    done = study(
        size=joint | {"sampling": "size"},
        muted=joint | {"sampling": 5, "loss_weights": {"aa-cc": 0}},
    )
    assert final(done, "size", "share_of_updates", "train")[0] == pytest.approx(0.09, abs=0.07)
    assert final(done, "muted", "share_of_updates", "train")[0] == pytest.approx(0.39, abs=0.1)
    scores = done.metrics.query("metric == 'chrf' and split == 'test' and condition == 'model'")
    scores = scores.query("language == 'aa-cc'").set_index("finetuning").value
    assert scores["muted"] < scores["size"] / 2


def test_clipping_does_not_undo_a_pairs_weight(study):
    clipped = NEW | TWO | {"shots": 100, "tokens": 6000, "batch_tokens": 100, "clip": 0.01}
    clipped |= {"sampling": 5, "chosen_by": "loss"}
    done = study(even=clipped, light=clipped | {"loss_weights": {"aa-cc": 0.01}})
    curves = done.metrics.query("metric == 'loss' and split == 'dev' and step > 0")
    losses = curves.query("language == 'aa-cc'").set_index("finetuning").value
    assert losses["light"] > losses["even"] + 0.3


def test_arbitrary_source_rows_move_while_the_parents_weights_stay(study):
    child = CHILD | {"source": "assigned", "tokens": 2000, "learning_rate": 1e-7}
    done = study(start=CHILD | {"source": "assigned", "tokens": 0}, child=child)
    start = load_translator(artifact(done, "start", "swap") / "model")
    trained = load_translator(artifact(done, "child") / "model")
    assert (trained.source.rows - start.source.rows).std() > 0.1 * start.source.rows.std()
    assert torch.allclose(trained.target.rows, start.target.rows, atol=1e-5)
