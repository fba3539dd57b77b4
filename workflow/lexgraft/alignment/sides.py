"""Whether several corpora agree on which side is which language."""

from collections.abc import Sequence

import pyarrow as pa

from lexgraft.errors import UserError

SAMPLED_PAIRS = 2_000
# So many words the two languages may share by chance, as they do names and numbers.
CHANCE_WORDS = 10


def refuse_opposite_sides(corpora: Sequence[tuple[str, pa.Table]]) -> None:
    """Each has its name. Once they are joined, a small one that is the wrong way round hides."""
    if len(corpora) < 2:
        return
    largest, pairs = max(corpora, key=lambda corpus: len(corpus[1]))
    l1, l2 = map(_words, pairs.columns)
    for name, table in corpora:
        first, second = map(_words, table.columns)
        straight, crossed = len(first & l1) + len(second & l2), len(first & l2) + len(second & l1)
        if crossed > 2 * straight + CHANCE_WORDS:
            raise UserError(
                f"{name} and {largest} have their two languages in opposite orders. The model's "
                "own language comes first in each."
            )


def _words(side: pa.ChunkedArray) -> set[str]:
    return set(" ".join(side[:SAMPLED_PAIRS].to_pylist()).lower().split())
