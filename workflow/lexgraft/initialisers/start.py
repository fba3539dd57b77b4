"""Sets the rows with which a new lexicon starts."""

import torch

from lexgraft.initialisers.spelling import shared_tokens
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.study.schema.initialisers import Initialiser
from lexgraft.study.work import Work

SPREAD = 0.3


@torch.no_grad()
def start_rows(work: Work, settings: Initialiser, original: Model, lexicon: Lexicon) -> None:
    if settings.init == "random":
        lexicon.draw_rows()
        return
    shared = shared_tokens(lexicon.vocabulary, original.vocabulary)
    tables = (lexicon.rows, original.table()), (lexicon.output_rows, original.output_table())
    for rows, table in tables:
        if rows is not None:
            rows.copy_(table.mean(0) + SPREAD * table.std(0) * torch.randn_like(rows))
            rows[list(shared)] = table[list(shared.values())]
    work.facts["shared_tokens"] = len(shared)
