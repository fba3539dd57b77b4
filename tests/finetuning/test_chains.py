"""Continued pretraining feeds the later stages of the same study."""

import pytest
import torch
from safetensors.torch import load_file

from lexgraft.errors import UserError
from lexgraft.planning.loading import parse_study
from lexgraft.planning.planner import plan_study
from lexgraft.reporting.rankings import rank
from lexgraft.reporting.results import load_results
from lexgraft.reporting.sections.models import model_links
from running import run_study
from workflow.studies import TRAINING, tiny_study

CONTINUED = {"language": "alpha", "init": "keep", "freeze": "nothing", **TRAINING}


def config(**embeddings):
    """The entry that reads `small/adapted` stands before the one that makes it."""
    study = tiny_study() | {"probes": {}, "export": "none", "report": {"baseline": "small"}}
    study["embeddings"]["graft"]["encoders"] = ["small/adapted"]
    study["embeddings"] |= {"adapted": CONTINUED | {"encoders": "small"}, **embeddings}
    study["finetuning"]["tagger"]["encoders"] = ["small", "small/adapted"]
    return study


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("chains")


@pytest.fixture(scope="module")
def study(folder):
    return run_study(config(), folder, report=True)


def test_a_chain_gives_what_a_second_study_on_the_artifact_gives(study, folder):
    adapted = str(study.artifact("embed", embeddings="adapted"))
    second = tiny_study() | {"probes": {}, "export": "none"}
    second["encoders"] = {"small": {"pretrained": adapted, "language": "alpha"}}
    weights = [
        load_file(swap / "model/model.safetensors")
        for swap in (study.artifact("swap"), run_study(second, folder).artifact("swap"))
    ]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_the_report_sets_the_adapted_model_against_the_original(study):
    results = load_results(study.request)
    (ranking,) = [one for one in rank(results) if one.scale.supervision == "supervised"]
    baselines = {one.system.name: one.baseline for one in ranking.contenders}
    assert baselines.keys() == {"small/tagger", "small/adapted/tagger"}
    assert baselines["small/adapted/tagger"].system.name == "small/tagger"
    assert "models/small--adapted--tagger--graft--seed0" in model_links(results)
    assert set(study.metrics.query("stage == 'swap'").encoder) == {"small/adapted"}


def test_sweeps_and_seeds_of_each_link_stay_apart():
    swept = {key: value for key, value in CONTINUED.items() if key != "tokens"}
    swept |= {"sweep": {"tokens": [500, 600]}}
    study = config(
        adapted=swept | {"encoders": "small"}, more=swept | {"encoders": "small/adapted"}
    )
    study["finetuning"]["tagger"]["encoders"] = "small/adapted/more"
    nodes = plan_study(parse_study(study | {"seeds": [0, 1]})).nodes
    tuned = [node for node in nodes if node.job.script == "finetune"]
    assert len({node.job for node in tuned}) == len(tuned) == 8
    for node in tuned:
        more = node.job.inputs["encoder"]
        assert node.labels.swept == {
            "pretrain.adapted.tokens": more.inputs["encoder"].settings["tokens"],
            "pretrain.more.tokens": more.settings["tokens"],
        }
    scored = [node for node in nodes if node.labels.embeddings == "more"]
    assert len({node.labels.test_set for node in scored}) == 1


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("small/adaptet", "Did you mean `small/adapted`"),
        ("smal/adapted", "Did you mean `small`"),
        ("small/adapted/graft", "frozen encoder.*`lexicons: graft`"),
        ("small/", "not a valid name"),
    ],
)
def test_a_path_that_names_no_encoder_is_refused(path, message):
    study = config()
    study["finetuning"]["tagger"]["encoders"] = path
    with pytest.raises(UserError, match=f"finetuning.tagger.encoders.*{message}"):
        plan_study(parse_study(study))
