"""One model on several languages or domains: its worst, and each as more are added."""

from typing import Any

from lexgraft.reporting.blocks import Block, Figure, Heading, Table
from lexgraft.reporting.canvas import render
from lexgraft.reporting.curves import BANDS, Curve
from lexgraft.reporting.plots import plot_curves, tick_values
from lexgraft.reporting.rankings import Ranking, Standing
from lexgraft.reporting.results import group
from lexgraft.reporting.wording import capital, metric_name, show

Score = tuple[Ranking, Standing]


def multilingual_blocks(rankings: list[Ranking]) -> list[Block]:
    scores = [
        (ranking, one)
        for ranking in rankings
        for one in ranking.standings
        if ranking.scale.family == "tasks" and one.system.condition == "model"
    ]
    blocks: list[Block] = []
    for task, same in group(scores, lambda score: score[0].scale.task).items():
        models = group(same, lambda score: score[1].system).values()
        rows = [_row(own) for own in models if len({r.scale.language for r, _ in own}) > 2]
        caption = (
            f"{task} by language or domain, as means over seeds, and the worst of them. A score "
            "with no note is zero-shot."
        )
        if rows:
            exact, shown = zip(*rows, strict=True)
            blocks.append(Table(f"worst-{task}", caption, list(exact), list(shown)))
        blocks += _growth(str(task), same)
    return [Heading("By language or domain"), *blocks] if blocks else []


def _row(scores: list[Score]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Unrounded, and as it is shown."""
    ranking, worst = min(scores, key=lambda score: score[1].estimate.mean)
    row = {"Model": worst.system.name, "Worst": worst.estimate.mean}
    row |= {"Worst in": ranking.scale.language}
    shown = dict(row)
    for ranking, one in sorted(scores, key=lambda score: str(score[0].scale.language)):
        language, uses = str(ranking.scale.language), ranking.scale.supervision
        row |= {language: one.estimate.mean, f"{language} uses": uses}
        shown[language] = show(one.estimate.mean) + ("" if uses == "zero-shot" else f" ({uses})")
    return row, shown


def _growth(task: str, scores: list[Score]) -> list[Figure]:
    """For models that were pretrained and fine-tuned on the same languages, one of each number."""
    joint = []
    for ranking, one in scores:
        labels = one.numbers[0].run.labels
        languages = set(labels.trained_on)
        if ranking.scale.language in languages and languages == set(labels.l1):
            joint += [(len(languages), ranking, one)] * (ranking.scale.supervision == "supervised")
    sizes = {(size, one.system) for size, _, one in joint}
    if len(sizes) < 2 or len(sizes) > len(dict(sizes)):
        return []
    curves = [
        Curve(str(language), {size: one.estimate for size, _, one in same})
        for language, same in group(joint, lambda point: point[1].scale.language).items()
    ]
    scale = joint[0][1].scale
    metric = f"{capital(str(scale.split))} {metric_name(scale.metric)}"
    axes = plot_curves(curves, "Languages in the model", metric)
    tick_values(axes, [size for size, _ in sizes])
    caption = f"{metric} on {task} in each training language, as languages are added. {BANDS}"
    return [render(axes, f"multilinguality-{task}", caption)]
