"""Public data sets, against the sizes that their publishers state."""

import re
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.real_data

NLI = ["text", "text_pair"]
XNLI = {
    "files": "xnli/test-es.tsv.gz",
    "header": NLI,
    "lines": {"label": "xnli/test-labels.txt.gz"},
}
SQUAD = {role: f"squad-sample/val.{role}.gz" for role in ("question", "context", "answer", "span")}
PAWSX = {"text": "sentence1", "text_pair": "sentence2"}


@pytest.mark.parametrize(
    ("kind", "part", "settings", "rows"),
    [
        ("parsing", "ud/UD_Spanish-GSD/*test*", {}, 427),
        ("tagging", "uner/zh_pud-ud-test.iob2.gz", {"columns": {"words": 2, "label": 3}}, 1000),
        ("tagging", "conll2000/test.txt.gz", {"columns": {"words": 1, "label": 3}}, 2012),
        ("tagging", "pmb/en/dev.conll.gz", {"columns": {"words": 1, "label": 4}}, 1174),
        ("tagging", "multiged/german/*dev*", {}, 2503),
        ("classification", "sib200/jpn_Jpan/train.tsv.gz", {"label": "category"}, 701),
        (
            "classification",
            "mnli-sample/*",
            {"columns": {"text": "prem", "text_pair": "hyp"}},
            10071,
        ),
        ("classification", XNLI, {}, 5010),
        ("classification", "pawsx/tsv_files/test-de.tsv.gz", {"columns": PAWSX}, 2000),
        ("qa", "xquad/xquad.th.json.gz", {}, 1190),
        ("qa", {"lines": SQUAD}, {}, 3003 - 45),
        ("retrieval", "ud/UD_Japanese-PUD/*.conllu.gz", {}, 1000),
    ],
)
def test_every_row_is_read(stages, data, kind, part, settings, rows):
    with chdir(data):
        assert len(stages.task(kind, {"test": part}, **settings).rows("test")) == rows


def test_the_penn_treebank_has_its_usual_sizes(stages, data):
    names = {"train": "train", "dev": "valid", "test": "test"}
    parts = {split: str(data / f"ptb/ptb.{names[split]}.txt.gz") for split in names}
    text = stages.text(parts, keep_copies=True)
    facts = stages.ids(text, type="word").facts["splits"]
    with_ends = [facts[split]["tokens"] + facts[split]["sentences"] for split in names]
    assert with_ends == [929_589, 73_760, 82_430]
    assert facts["test"]["unknown"] == 0


def test_the_task_examples_in_the_manual_read_their_data(stages, data):
    page = (Path(__file__).parents[2] / "docs" / "input.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```yaml\n(tasks:.*?)```", page, re.DOTALL)
    tasks = [task for block in blocks for task in yaml.safe_load(block)["tasks"].values()]
    assert len(tasks) > 8
    with chdir(data):
        for task in tasks:
            for splits in task.pop("data").values():
                assert stages.task(splits=splits, **task).facts["splits"]
