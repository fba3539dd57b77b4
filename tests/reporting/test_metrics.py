import subprocess
import sys

import pandas as pd
import pytest

from reporting.stores import row
from running import collect_metrics

COLUMNS = (
    "stage encoder embeddings finetuning probe condition language task layer offset step shots "
    "seed repeat split metric value n artifact"
)


def test_columns_are_the_documented_ones_and_the_swept(store):
    labels = {"encoder": "a", "test_set": "x", "l1": ["en"], "pretrain.width": 64}
    store.add("pretrain", [row("loss", 1)], **labels)
    store.add("corpus", language="en")
    table = collect_metrics(store.request)
    assert list(table) == [*COLUMNS.split(), "pretrain.width"]
    assert table.iloc[0].dropna().to_dict() == {
        **row("loss", 1),
        "stage": "pretrain",
        "encoder": "a",
        "artifact": "pretrain/job-0",
        "pretrain.width": 64,
    }


def test_a_row_overrides_only_the_labels_that_it_sets(store):
    store.add("finetune", [row("f1", 0.5, language="no"), row("f1", 0.9)], language="en")
    assert list(collect_metrics(store.request).language) == ["no", "en"]


def test_a_shared_artifact_has_rows_under_each_name_once(store):
    id_ = store.add("pretrain", [row("loss", 1)], encoder="a")
    store.name(id_, encoder="b")
    store.name(id_, encoder="b")
    assert list(collect_metrics(store.request).encoder) == ["a", "b"]


def test_two_numbers_with_one_key_are_refused(store):
    store.add("pretrain", [row("loss", 1), row("loss", 2)], encoder="a")
    with pytest.raises(ValueError, match="share a key"):
        collect_metrics(store.request)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 0.5], [1.0, 0.5]),
        ([True, False], [True, False]),
        (["auto", 8], ["auto", "8"]),
        ([["en", "és"], {"a": 1}], ['["en", "és"]', '{"a": 1}']),
    ],
)
def test_any_swept_value_survives_parquet(store, tmp_path, values, expected):
    for value in values:
        store.add("embed", [row("loss", 1)], **{"embed.setting": value})
    collect_metrics(store.request).to_parquet(tmp_path / "table")
    assert list(pd.read_parquet(tmp_path / "table")["embed.setting"]) == expected


def test_the_table_needs_no_matplotlib_and_the_report_no_torch():
    code = (
        "import sys, lexgraft.reporting.metrics; assert 'matplotlib' not in sys.modules;"
        "import lexgraft.stages.report; assert not {'torch', 'transformers'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
