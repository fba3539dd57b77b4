"""What the figures draw and the tables hold. Figures are not rendered here."""

import numpy as np
import pytest
from scipy import stats

from lexgraft.reporting.plots import training_curves
from lexgraft.reporting.rankings import rank
from lexgraft.reporting.sections import languages, probes, training
from lexgraft.reporting.sections.comparisons import overview_blocks
from lexgraft.reporting.sections.data import prediction_blocks
from lexgraft.reporting.sections.record import plot_job_graph
from lexgraft.reporting.sections.training import savings_blocks
from reporting.stores import row, whole_study
from running import collect_metrics


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each figure, by name."""
    figures = {}
    for module in (languages, probes, training):
        monkeypatch.setattr(module, "render", lambda axes, name, _: figures.update({name: axes}))
    return figures


def lines(axes):
    return [line.get_xydata().tolist() for line in axes.lines]


def ticks(labels):
    return [label.get_text() for label in labels]


def losses(points):
    return [row("loss", loss, "dev", step=step) for step, loss in points.items()]


@pytest.mark.parametrize(
    ("continued", "saved", "words"),
    [
        ({0: 8, 100: 5, 200: 3}, 0.625, "62% fewer. The seeds"),
        ({0: 8, 200: 7, 400: 6}, -1, "100% more"),
        ({100: 3.5, 200: 3}, 0.75, "may be larger"),
    ],
)
def test_tokens_saved_at_the_lowest_loss_that_both_reach(store, continued, saved, words):
    labels = {"embeddings": "all", "language": "en", "trains_encoder": True, "seed": 0}
    scratch = losses({0: 8, 200: 6, 400: 4})
    store.add("embed", scratch, encoder="none", random_encoder=True, **labels)
    store.add("embed", losses(continued), encoder="nesting", **labels)
    store.add("embed", losses({0: 2}), encoder="other-tokenizer", test_set="b", **labels)
    heading, table = savings_blocks(store.results)
    assert [one["Share saved"] for one in table.rows] == [saved]
    assert words in heading.finding
    assert "too few to claim" in heading.finding


def test_curves_of_seeds_are_averaged_at_common_steps(store):
    store.add("embed", losses({0: 8, 110: 6.9, 210: 5.9, 300: 5}), encoder="a", seed=0)
    store.add("embed", losses({0: 8, 100: 6, 200: 4}), encoder="a", seed=1)
    (curve,) = training_curves(store.results.numbers)
    means = {step: point.mean for step, point in curve.points.items()}
    assert means == pytest.approx({0: 8, 100: 6.5, 200: 5})


def test_context_is_correlated_with_the_perplexity_of_frozen_encoders(tmp_path, drawn):
    store = whole_study(tmp_path, encoders=4, seeds=2)
    table = collect_metrics(store.request)
    x = table[table.offset.fillna(0) != 0].groupby("encoder").value.mean()
    frozen = table[(table.metric == "perplexity") & (table.embeddings == "spanish")]
    y = frozen.groupby("encoder").value.mean()
    results = store.results
    heading = probes.context_blocks(results, rank(results))[3]
    assert f"r = −{-stats.pearsonr(x, y).statistic:.3f}" in heading.finding
    points = np.concatenate(lines(drawn["correlation-context, causal encoders-spanish"]))
    assert np.allclose(sorted(points.tolist()), sorted(zip(x, y, strict=True)))


def test_a_heat_map_frames_the_layer_chosen_on_dev(store, drawn):
    for task, chosen in [("pos", 1), ("arcs", 0)]:
        rows = [row("accuracy", score, layer=at) for at, score in enumerate([0.5, 0.6, 0.9])]
        rows += [row("accuracy", 0.1, "dev", layer=0), row("best_layer", chosen)]
        store.add("probe", rows, encoder="bert", probe="linear", task=task, seed=0)
    probes.layer_blocks(store.results)
    (axes,) = drawn.values()
    assert ticks(axes.get_yticklabels()) == ["pos (accuracy)", "arcs (accuracy)"]
    assert ticks(axes.texts) == ["0.500", "0.600", "0.900"] * 2
    assert {patch.get_xy() for patch in axes.patches} == {(1, 0), (0, 1)}


def test_sweeps_revisions_and_checkpoints_are_curves(store, drawn):
    for tokens, score in [(1000, 90), (10, 120), (100, 100)]:
        store.lexicons("a", [score - 1, score + 1], **{"embed.tokens": tokens})
    probe = {"probe": "linear", "task": "pos", "seed": 0}
    for revision, score in [("step9", 0.5), ("step10", 0.75)]:
        labels = {"encoder": "hub", "pretrain.revision": revision}
        store.add("probe", [row("accuracy", score)], **labels | probe)
    for step in (250, 500):
        rows = [row("accuracy", step / 1000, step=step), row("accuracy", 1, step=step, layer=1)]
        store.add("probe", rows, encoder="own", **probe)
    inputs = {"encoder": store.add("pretrain", manifest={"settings": {"tokens": 800}})}
    store.add("probe", [row("accuracy", 0.8)], encoder="own", inputs=inputs, **probe)
    training.sweep_blocks(store.results)
    assert {name: lines(axes) for name, axes in drawn.items()} == {
        "sweep-embed.tokens-en-perplexity": [[[10, 120], [100, 100], [1000, 90]]],
        "sweep-pretrain.revision-pos-accuracy": [[[0, 0.5], [1, 0.75]]],
        "checkpoints-pos-accuracy": [[[250, 0.25], [500, 0.5], [800, 0.8]]],
    }


def test_no_curve_joins_perplexities_under_different_tokenizers(store, drawn):
    for size in (500, 5000):
        store.lexicons("a", [size / 10], test_set=str(size), **{"corpus.vocab_size": size})
    assert training.sweep_blocks(store.results) == []


def test_zero_shot_scores_line_up_by_method_across_languages(store, drawn):
    for language, init, score in [("es", "overlap", 0.6), ("ja", "overlap", 0.3), ("ja", "x", 0.2)]:
        lexicon = store.add("embed", manifest={"settings": {"init": init}})
        labels = {"embeddings": language + init, "language": language}
        store.swap([row("accuracy", score)], inputs={"lexicon": lexicon}, **labels)
    languages.zero_shot_blocks(rank(store.results))
    (axes,) = drawn.values()
    assert ticks(axes.get_xticklabels()) == ["es", "ja"]
    assert ticks(axes.get_yticklabels()) == ["bert/tagger + overlap", "bert/tagger + x"]
    assert ticks(axes.texts) == ["0.600", "0.300", "", "0.200"]


def test_predictions_are_the_model_s_own_on_test(store):
    example = {"text": "Where?", "gold": ["Lima", "in Lima"], "predicted": "in Lima"}
    others = [example | {"split": "dev"}, example | {"condition": "no-swap", "predicted": "no"}]
    store.predictions(store.swap([row("f1", 0.5)]), [*others, example])
    (block,) = prediction_blocks(rank(store.results))
    assert [(word.gold, word.predicted) for (word,) in block.examples] == [("in Lima", "in Lima")]


def test_the_graph_of_jobs_marks_who_reads_whom(store):
    text = store.add("corpus", language="en")
    for seed in (0, 1):
        encoder = store.add("pretrain", inputs={"text": text}, encoder="a", seed=seed)
        store.add("probe", inputs={"encoder": encoder}, encoder="a", probe="p", seed=seed)
        store.add("embed", inputs={"text": text, "encoder": encoder}, encoder="a", embeddings="b")
    axes = plot_job_graph(store.results.runs)
    assert [name.split()[0] for name in ticks(axes.texts)] == [
        "corpus",
        "pretrain",
        "embed",
        "probe",
    ]
    dotted = [list(line.get_ydata()) for line in axes.lines if line.get_marker() == "o"]
    assert dotted == [[0, 1, 2], [1, 2, 3]]


def test_many_probing_tasks_get_one_table_and_one_finding(store):
    for task, lead in enumerate([0.3, 0.3, 0.001, 0.001, -0.3]):
        for seed, luck in enumerate([-0.01, 0, 0.01]):
            labels = {"task": f"task{task}", "seed": seed}
            store.add("probe", [row("accuracy", 0.5 + lead + luck)], encoder="a", **labels)
            store.add("probe", [row("accuracy", 0.5)], encoder="b", **labels)
    rankings = rank(store.results)
    heading, table = overview_blocks(rankings)
    assert "a in 4 and b in 1. The lead is significant in 3," in heading.finding
    assert table.rows[4] == {"Task": "task4: accuracy", "a": pytest.approx(0.2), "b": 0.5}
    assert overview_blocks(rankings[:4]) == []
