"""Zero-shot scores by language and method."""

from collections import Counter

from lexgraft.reporting.blocks import Block, Heading, Table
from lexgraft.reporting.canvas import render
from lexgraft.reporting.plots import plot_grid
from lexgraft.reporting.rankings import Ranking, Standing
from lexgraft.reporting.results import group
from lexgraft.reporting.wording import capital, metric_name


def zero_shot_blocks(rankings: list[Ranking]) -> list[Block]:
    zero_shot = [one for one in rankings if one.scale.supervision == "zero-shot"]
    tasks = group(zero_shot, lambda one: (one.scale.task, one.scale.metric, one.scale.split))
    figures: list[Block] = []
    for (task, metric, split), same in tasks.items():
        columns = {", ".join(filter(None, [one.scale.language, one.variant])): one for one in same}
        if len(columns) < 2:
            continue
        label = f"{capital(str(split))} {metric_name(metric)}"
        cells = _cells(columns)
        axes = plot_grid(cells, list(columns), ("Language", "Method", label))
        caption = (
            f"Zero-shot {metric_name(metric)} on {task} by language and method, as means over "
            "seeds. Each language has its own test set: compare within a column."
        )
        name = f"zero-shot-{task}-{metric}"
        rows = [{"Method": method, **scores} for method, scores in cells.items()]
        figures += [render(axes, name, caption), Table(name, caption, rows, folded=True)]
    return [Heading("Zero-shot, across languages"), *figures] if figures else []


def _cells(columns: dict[str, Ranking]) -> dict[str, dict[str, float]]:
    scores = [(column, one) for column, ranking in columns.items() for one in ranking.standings]
    uses = Counter((column, _method(one)) for column, one in scores)
    cells: dict[str, dict[str, float]] = {}
    for column, one in sorted(scores, key=lambda pair: pair[1].system.is_control):
        row = _method(one) if uses[column, _method(one)] == 1 else one.system.name
        cells.setdefault(row, {})[column] = one.estimate.mean
    return cells


def _method(standing: Standing) -> str:
    """Each language has its own `embeddings` entry, so a swap goes by its initialiser here."""
    system, lexicon = standing.system, standing.numbers[0].run.inputs.get("lexicon")
    init = lexicon and lexicon.manifest["settings"].get("init")
    if not init or not system.get("embeddings"):
        return system.name
    return f"{system.without('embeddings', 'embed.init', 'embed.language').name} + {init}"
