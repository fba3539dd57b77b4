"""Many rankings of the same models as one table and one finding."""

from collections import Counter
from typing import Any

from lexgraft.reporting.blocks import Block, Heading, Table
from lexgraft.reporting.rankings import Ranking
from lexgraft.reporting.wording import listed

MOST_FINDINGS = 4
"""With more rankings than this, the overview speaks for them at the top of the page."""


def overview_blocks(rankings: list[Ranking]) -> list[Block]:
    if len(rankings) <= MOST_FINDINGS:
        return []
    scores = [(ranking.title, one) for ranking in rankings for one in ranking.standings]
    scores.sort(key=lambda pair: pair[1].system.is_control)
    cells = [{"Task": title, "Model": one.system.name} for title, one in scores]
    # The longer side runs down the page.
    is_wide = len({cell["Model"] for cell in cells}) > len(rankings)
    down, across = ("Model", "Task") if is_wide else ("Task", "Model")
    rows: dict[str, dict[str, Any]] = {}
    blank = dict.fromkeys(cell[across] for cell in cells)
    for cell, (_, one) in zip(cells, scores, strict=True):
        rows.setdefault(cell[down], {down: cell[down]} | blank)[cell[across]] = one.estimate.mean
    caption = "Every model on every task, as means over seeds. Compare within a task."
    table = Table(f"{rankings[0].scale.family}-overview", caption, [*rows.values()])
    return [Heading("All tasks", _finding(rankings)), table]


def _finding(rankings: list[Ranking]) -> str:
    contests = [one for one in rankings if one.direction and one.contenders[1:]]
    if not contests:
        return f"The table has the scores on {len(rankings)} tasks. None has two models to rank."
    leads = Counter(one.contenders[0].system.without("probe").name for one in contests)
    leaders = listed(f"{name} in {times}" for name, times in leads.most_common())
    sentence = f"Of {len(contests)} tasks with several models, the best mean is that of {leaders}."
    if unlike := sum(one.mixes_probes for one in contests):
        sentence += f" In {unlike}, the models' probes are of different entries of the config."
    if clear := sum(not one.close_to_leader() for one in contests):
        return f"{sentence} The lead is significant in {clear}, each task tested on its own."
    return f"{sentence} The seeds do not tell any lead from chance, so no winner is claimed."
