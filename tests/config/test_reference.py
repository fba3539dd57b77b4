import re
from pathlib import Path

import pytest

from lexgraft.config.embeddings import Embeddings
from lexgraft.config.encoders import TrainedEncoder
from lexgraft.config.finetuning import ReadyCheckpoint, TaskTraining
from lexgraft.config.generators import Copy, Grammar, Mixed
from lexgraft.config.reference import reference
from lexgraft.config.task_base import Splits
from lexgraft.config.translation import PretrainedTranslator

PAGE = (Path(__file__).parents[2] / "docs/config.md").read_text(encoding="utf-8")
SECTIONS = [part.lower().split("\n", 1) for part in re.split(r"\n#+ ", PAGE)]


def table(heading):
    """Each key's default, as the table under this heading shows it."""
    return dict(re.findall(r"^\| `(\w+)` \| .*? \| (.*?) \|", dict(SECTIONS)[heading], re.M))


def defaults(heading):
    """What a reader finds by following the links under this heading."""
    found = table(heading)
    links = r"(?:((?:`\w+`,? )+)as in|keys of) \[(.*?)\]"
    for keys, other in re.findall(links, dict(SECTIONS)[heading].partition("also takes")[2]):
        found = {k: v for k, v in table(other).items() if not keys or f"`{k}`" in keys} | found
    return found


def test_the_page_has_not_drifted():
    assert reference() == PAGE, "run `python -m lexgraft.config.reference`"


def test_every_setting_is_explained():
    assert [row for row in reference().splitlines() if row.endswith("|  |")] == []


def test_no_two_headings_share_a_link():
    assert len(dict(SECTIONS)) == len(SECTIONS)


@pytest.mark.parametrize(
    ("model", "headings"),
    [
        (Mixed, ["mixed"]),
        (Copy, ["copy"]),
        (Grammar, ["grammar"]),
        (Splits, ["splits"]),
        (TrainedEncoder, ["trained encoder"]),
        (Embeddings, ["embeddings"]),
        (TaskTraining, ["finetuning", "task training"]),
        (ReadyCheckpoint, ["finetuning", "ready checkpoint"]),
        (PretrainedTranslator, ["translation", "pretrained translator"]),
    ],
)
def test_links_to_shared_keys_lead_to_every_key_and_its_own_default(model, headings):
    shown = {key: value for heading in headings for key, value in defaults(heading).items()}
    assert shown.keys() == model.model_fields.keys() - {"generator"}
    for key, value in shown.items():
        if isinstance(default := model.model_fields[key].default, int | float | str):
            assert value == f"`{default}`".lower(), key
