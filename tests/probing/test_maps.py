"""What the heat maps of probes hold."""

import pytest

from lexgraft.reporting.sections import probes
from reporting.stores import Store, row


@pytest.fixture
def maps(tmp_path, monkeypatch):
    """Each figure's rows and values, for probes given as encoder, entry, task and score."""
    drawn = {}
    monkeypatch.setattr(probes, "render", lambda axes, name, _: drawn.update({name: axes}))

    def maps(*scored):
        store = Store(tmp_path)
        for encoder, probe, task, score in scored:
            rows = [row("f1", 0.9, layer=0), row("f1", score, layer=1), row("f1", score)]
            rows += [row("accuracy", 1), row("f1", 0.1, condition="random-weights")]
            store.add("probe", rows, encoder=encoder, probe=probe, task=task, seed=0)
        probes.layer_blocks(store.results)
        return {
            name: (
                [label.get_text() for label in axes.get_yticklabels()],
                [float(text.get_text()) for text in axes.texts],
            )
            for name, axes in drawn.items()
        }

    return maps


def test_entries_for_different_tasks_share_a_map_and_models_meet_in_a_matrix(maps):
    tasks = ["pos (F1)", "ner (F1)"]
    assert maps(
        ("a", "all", "pos", 0.2),
        ("a", "few", "ner", 0.3),
        ("b", "all", "pos", 0.4),
        ("b", "few", "ner", 0.5),
    ) == {
        "layers-a": (tasks, [0.9, 0.2, 0.9, 0.3]),
        "layers-b": (tasks, [0.9, 0.4, 0.9, 0.5]),
        "probes-by-model": (tasks, [0.2, 0.4, 0.3, 0.5]),
    }


def test_entries_for_one_task_stay_apart(maps):
    assert maps(("a", "linear", "pos", 0.2), ("a", "mlp", "pos", 0.4)) == {
        "layers-pos (F1)": (["a [linear]", "a [mlp]"], [0.9, 0.2, 0.9, 0.4])
    }
