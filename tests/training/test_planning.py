import pytest

from lexgraft.errors import UserError
from lexgraft.planning.loading import parse_study
from lexgraft.planning.planner import plan_study
from workflow.studies import tiny_study


@pytest.mark.parametrize(
    ("encoder", "entry", "setting", "value"),
    [
        ({"architecture": "lstm"}, "embeddings.graft", "adapters", 8),
        ({}, "embeddings.graft", "own", "positions"),
        ({}, "finetuning.tagger", "freeze", "layers 1-2"),
    ],
)
def test_a_part_that_the_encoder_lacks_is_refused_before_any_job(
    encoder, entry, setting, value, tmp_path
):
    config = tiny_study() | {"store_dir": str(tmp_path)}
    section, name = entry.split(".")
    config[section][name][setting] = value
    del config["encoders"]["small"]["heads"]
    config["encoders"]["small"] |= encoder
    with pytest.raises(UserError, match=f"{entry}.{setting}: .* 'small' has no place"):
        plan_study(parse_study(config))
    config["encoders"]["small"] |= {
        "architecture": "transformer",
        "positions": "absolute",
        "layers": 2,
    }
    plan_study(parse_study(config))
