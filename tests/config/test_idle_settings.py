"""A setting is either used or refused."""

import re
from pathlib import Path

import pytest

from lexgraft.errors import UserError
from lexgraft.planning.loading import parse_study
from lexgraft.planning.planner import plan_study

GENERATED = {"type": "tagging", "data": {"l1": "generated"}}
BASES = {
    "languages": {"text": "a.txt"},
    "tasks": GENERATED,
    "encoders": {"language": "l1", "tokens": 100},
    "embeddings": {"encoders": "causal", "language": "l1", "init": "random", "tokens": 100},
    "finetuning": {"encoders": "causal", "task": "pos"},
    "probes": {"models": "causal"},
}
NONE, FROZEN = {"tokens": 0}, {"freeze": "encoder"}
PARTS = {"text": {"train": "a.txt", "dev": "b.txt", "test": "c.txt"}}
TREES = {"data": {"l1": {"train": "a.conllu"}}}
NUMBERS = {"type": "regression", "data": {"l1": {"all": "a.conllu"}}}


def plan(section, **settings):
    for name in ("a.txt", "b.txt", "c.txt", "a.conllu", "a.csv"):
        Path(name).write_text(name)
    config = {
        "study": "idle",
        "languages": {"l1": {"generator": "grammar"}},
        "tasks": {"pos": GENERATED, "numbers": NUMBERS},
        "encoders": {
            "causal": BASES["encoders"],
            "masked": BASES["encoders"] | {"objective": "masked"},
        },
    }
    config.setdefault(section, {})["entry"] = BASES[section] | settings
    return plan_study(parse_study(config))


@pytest.mark.parametrize(
    ("section", "key", "value", "idle", "used"),
    [
        ("languages", "held_out", 0.1, PARTS, {}),
        ("languages", "max_characters", 80, {"examples": "lines"}, {}),
        ("tasks", "label_map", {"a": "b"}, {}, TREES),
        ("tasks", "labels", ["a", "b"], {}, TREES),
        ("tasks", "label_map", {"a": "b"}, {"type": "qa", **TREES}, TREES),
        ("tasks", "seed", 1, {"type": "arcs", **TREES}, {"type": "coreference", **TREES}),
        ("encoders", "learning_rate", 0.1, NONE, {}),
        ("encoders", "forget_every", 5, NONE, {}),
        ("encoders", "mask_rate", 0.5, {}, {"objective": "masked"}),
        ("encoders", "heads", 2, {"architecture": "lstm"}, {}),
        ("encoders", "positions", "absolute", {"architecture": "elmo"}, {}),
        ("encoders", "negatives", 9, NONE, {"sweep": {"tokens": [0, 100]}}),
        ("embeddings", "adapters", 4, NONE, {}),
        ("embeddings", "freeze", "attention", NONE, {}),
        ("embeddings", "mask_rate", 0.5, {}, {"encoders": ["causal", "masked"]}),
        ("embeddings", "optimiser", "muon", {}, {"freeze": "nothing"}),
        ("finetuning", "adapters", 4, NONE, {}),
        ("finetuning", "noise", 1, NONE, {}),
        ("finetuning", "freeze", "encoder", NONE, {}),
        ("finetuning", "noise", 0.5, {"lexicon": "new"}, {"sweep": {"lexicon": ["new", "frozen"]}}),
        ("finetuning", "lexicon", "trained", {"freeze": "embeddings"}, FROZEN),
        ("probes", "code_length", True, {"tasks": "numbers"}, {"tasks": ["numbers", "pos"]}),
        ("finetuning", "unfreeze", 0.5, FROZEN, {}),
        ("finetuning", "anchor", 0.5, FROZEN, FROZEN | {"adapters": 4}),
    ],
)
def test_a_setting_is_refused_where_no_run_uses_it(section, key, value, idle, used):
    with pytest.raises(UserError, match=f"^{section}.entry.{key}: has no effect, as "):
        plan(section, **idle, **{key: value})
    plan(section, **used, **{key: value})


def test_every_idle_setting_is_named_also_if_nested_or_swept():
    with pytest.raises(UserError) as error:
        plan("encoders", tokens=0, clip=2, temperature=3, sweep={"dropout": [0, 0.1]})
    assert re.findall(r"entry\.(\w+):", str(error.value)) == ["clip", "dropout", "temperature"]
    with pytest.raises(UserError, match=r"entry\.tokenizer\.split_punctuation: .* `bpe` always"):
        plan("languages", tokenizer={"split_punctuation": False})
    with pytest.raises(UserError, match=r"entry\.data\.l1\.format: "):
        plan("tasks", data={"l1": {"generated": {"train": 9}, "format": "csv"}})


def test_a_baseline_may_take_over_the_recipe_of_an_entry_that_uses_it():
    config = {"study": "s", "languages": {"l1": {"generator": "zipf"}}}
    recipe = BASES["encoders"] | {"heads": 2, "batch_tokens": 64}
    baselines = {"random": recipe | NONE, "lstm": recipe | NONE | {"architecture": "lstm"}}
    plan_study(parse_study(config | {"encoders": {"trained": recipe, **baselines}}))
    other = recipe | {"batch_tokens": 32}
    with pytest.raises(UserError, match=r"random\.batch_tokens: has no effect"):
        plan_study(parse_study(config | {"encoders": {"trained": other, **baselines}}))


def test_a_setting_may_say_what_happens_anyway_or_be_null():
    plan("finetuning", lexicon="new", noise=0)
    plan("embeddings", tokens=0, freeze="nothing", negatives=None)
    plan("languages", tokenizer={"split_punctuation": True})
