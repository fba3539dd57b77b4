import pytest

from lexgraft.reporting.rankings import rank
from lexgraft.reporting.sections import comparisons
from reporting.stores import row


@pytest.fixture
def figures(store, monkeypatch):
    """Each figure's axes and caption, by name."""

    def draw():
        drawn, results = {}, store.results
        monkeypatch.setattr(
            comparisons, "render", lambda axes, name, text: drawn.update({name: (axes, text)})
        )
        comparisons.comparison_blocks(results, rank(results))
        return drawn

    return draw


def marks(axes, marker):
    return [tuple(line.get_xydata()[0]) for line in axes.lines if line.get_marker() == marker]


def test_scores_without_a_rival_share_a_figure_but_no_ranking(store, figures):
    store.add("finetune", [row("f1", 0.8)], encoder="a", task="qa")
    store.add("finetune", [row("accuracy", 0.9)], encoder="b", task="nli")
    store.lexicons("c", [120])
    drawn = figures()
    axes, caption = drawn["tasks-scores"]
    assert [label.get_text() for label in axes.get_yticklabels()] == [
        "a\nqa: F1",
        "b\nnli: accuracy",
    ]
    assert marks(axes, "o") == [(0.8, 0), (0.9, 1)]
    assert "not ranked" in caption
    assert "interval" not in caption
    assert marks(drawn["lexicons-perplexity"][0], "o") == [(120, 0)]


def test_many_no_swap_controls_stand_in_their_models_rows(store, figures):
    scores = {"a": (0.9, 0.2), "b": (0.8, 0.4), "c": (0.7, 0.1), "d": (0.6, 0.3)}
    for name, (swapped, unswapped) in scores.items():
        rows = [row("accuracy", swapped), row("accuracy", unswapped, condition="no-swap")]
        store.swap(rows, encoder=name)
    ((axes, _),) = figures().values()
    assert len(axes.get_yticks()) == 4
    assert marks(axes, "D") == [(0.2, 0), (0.4, 1), (0.1, 2), (0.3, 3)]


def test_probes_get_a_figure_unless_a_heat_map_shows_them(store, figures):
    for name in "ab":
        store.add("probe", [row("accuracy", 0.7)], encoder=name, task="pairs")
        rows = [row("accuracy", 0.7), row("accuracy", 0.7, layer=0)]
        store.add("probe", rows, encoder=name, task="pos")
    assert list(figures()) == ["probes-pairs: accuracy"]


def test_a_note_on_every_model_stands_once(store):
    for name in "ab":
        store.add("embed", [row("perplexity", 90), row("converged", 0, "dev")], encoder=name)
    results = store.results
    table = comparisons.comparison_blocks(results, rank(results))[-1]
    assert table.caption.endswith("Of every model: not converged.")
    assert [one["Model"] for one in table.shown] == ["a", "b"]
    assert [one["Notes"] for one in table.rows] == ["not converged"] * 2
