"""The `report` section's names, order and columns."""

import pandas as pd
import pytest

from lexgraft.errors import UserError
from lexgraft.planning.loading import parse_study
from lexgraft.reporting import plots
from lexgraft.reporting.sections import comparisons
from lexgraft.stages.report import write_report
from reporting.stores import row


@pytest.fixture
def report(store, tmp_path):
    store.lexicons("best", [10])
    for distance, value in [(1, 20), (2, 30), (3, 40)]:
        store.lexicons("l1", [value], **{"corpus.distance": distance})
    store.swap([row("accuracy", 0.5)])

    def write(**settings):
        store.settings = settings
        write_report(store.request, tmp_path / "study")
        return tmp_path / "study"

    return write


def latex(folder):
    lines = (folder / "tables/lexicons-en-perplexity.tex").read_text().splitlines()
    return [line.removesuffix(r" \\").split(" & ") for line in lines if line.endswith(r"\\")]


def test_names_order_and_columns_reach_tables_figures_and_findings(report, monkeypatch):
    drawn = []

    def plot_ranking(*arguments):
        axes, key = plots.plot_ranking(*arguments)
        drawn.append([label.get_text() for label in axes.get_yticklabels()])
        return axes, key

    monkeypatch.setattr(comparisons, "plot_ranking", plot_ranking)
    names = {"english": "EN", "l1/english corpus.distance=1": "Flat", "corpus.distance=2": "near"}
    names |= {"corpus.distance": "d", "best/english": "Ours", "Perplexity": "PPL"}
    folder = report(
        names=names,
        order=["l1", "corpus.distance=3"],
        columns={"lexicons-*": ["Perplexity", "Model"], "*": "Model"},
    )
    models = ["l1/EN d=3", "Flat", "l1/EN near", "Ours"]
    values = ["40.00", "20.00", "30.00", "10.00"]
    assert latex(folder) == [["PPL", "Model"], *map(list, zip(values, models, strict=True))]
    assert drawn == [models]
    findings = (folder / "findings.txt").read_text()
    assert "Ours has the lowest mean perplexity" in findings and "matches nothing" not in findings
    assert "against d, as means" in (folder / "report.html").read_text()
    assert "Holm p" in pd.read_csv(folder / "tables/lexicons-en-perplexity.csv")
    assert set(pd.read_parquet(folder / "metrics.parquet").embeddings) == {"english", "spanish"}


def test_what_matches_nothing_is_pointed_out_and_changes_nothing(report):
    columns = {"lexicons-*": "Perplexty", "costs": "Stage"}
    folder = report(names={"englsh": "EN"}, order="bets", columns=columns)
    findings = (folder / "findings.txt").read_text()
    for near in ("english", "best", "Perplexity", "cost"):
        assert f"matches nothing in this report. Did you mean `{near}`?" in findings
    assert latex(folder)[1] == ["best/english", "10.00"]


def test_two_things_cannot_share_a_display_name():
    with pytest.raises(UserError, match=r"report\.names: `Ours` is listed twice"):
        parse_study({"study": "s", "report": {"names": {"a": "Ours", "b": "Ours"}}})
