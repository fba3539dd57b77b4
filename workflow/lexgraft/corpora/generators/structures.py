"""Where pairs stand in a sentence.

A structure returns `heads`: for each token of a chunk, the index of the token that opened its
pair, which for a head is its own. All sentences advance together, one numpy step per position.
"""

from collections.abc import Callable, Iterator

import numpy as np

from lexgraft.corpora.generators.chunks import positions_in, starts_of
from lexgraft.corpora.generators.distributions import draw

Rng = np.random.Generator
Rule = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Which sentences close a pair, given their open pairs, positions left and a uniform draw."""

_LARGEST_TABLE = 2**23


def nesting(rng: Rng, lengths: np.ndarray, open_probability: float) -> np.ndarray:
    def closes(depth: np.ndarray, left: np.ndarray, chance: np.ndarray) -> np.ndarray:
        return (depth == left) | ((depth > 0) & (chance >= open_probability))

    return _walk_stack(rng, lengths, closes)


def flat(rng: Rng, lengths: np.ndarray) -> np.ndarray:
    def closes(depth: np.ndarray, left: np.ndarray, chance: np.ndarray) -> np.ndarray:
        unused = (left - depth) >> 1
        return chance * (unused + depth) < depth

    return _walk_stack(rng, lengths, closes, any_order=True)


def dyck(
    rng: Rng, lengths: np.ndarray, open_probability: float, max_depth: int | None
) -> np.ndarray:
    def closes(depth: np.ndarray, left: np.ndarray, chance: np.ndarray) -> np.ndarray:
        return (depth == (max_depth or -1)) | ((depth > 0) & (chance >= open_probability))

    return _walk_stack(rng, lengths, closes)


def reorder_tails(
    rng: Rng, lengths: np.ndarray, pairs: np.ndarray, is_tail: np.ndarray
) -> np.ndarray:
    """Make each tail close one of the open types, all equally likely, as shuffled Dyck does."""
    types = int(pairs.max()) + 1
    # A key stands for one type in one sentence.
    keys = np.repeat(np.arange(len(lengths)) * types, lengths) + pairs
    names = None
    if len(lengths) * types > _LARGEST_TABLE:
        names, keys = np.unique(keys, return_inverse=True)
    unclosed = np.zeros(keys.max() + 1, np.int32)
    open_keys = np.zeros_like(keys)
    sizes = np.zeros_like(lengths)
    for at, start, _ in _columns(lengths):
        size, closes = sizes[: len(at)], is_tail[at]
        open_keys[start + size] = keys[at]
        last = start + size - closes
        chosen = last - closes * (rng.random(len(at)) * size).astype(int)
        keys[at] = key = open_keys[chosen]
        before = unclosed[key]
        unclosed[key] = after = before + 1 - 2 * closes
        emptied = np.flatnonzero(after == 0)
        open_keys[chosen[emptied]] = open_keys[last[emptied]]
        size += before == 0
        size -= after == 0
    return (keys if names is None else names[keys]) % types


def crossing(
    rng: Rng,
    lengths: np.ndarray,
    distances: np.ndarray,
    max_shift: int | None,
    crossing_probability: float = 1.0,
    open_probability: float = 0.0,
) -> np.ndarray:
    """A free position starts a crossing pair, or otherwise takes one step of nesting."""
    heads = np.full(lengths.sum(), -1)
    wanted = draw(rng, distances, len(heads))
    stack = np.zeros_like(heads)
    depths = np.zeros_like(lengths)
    for at, start, left in _columns(lengths):
        free = np.flatnonzero(heads[at] < 0)
        crosses = rng.random(len(free)) < crossing_probability
        rows = free[~crosses]
        closes = (depths[rows] > 0) & (rng.random(len(rows)) >= open_probability)
        top = start[rows] + depths[rows]
        stack[top] = at[rows]
        heads[at[rows]] = stack[top - closes]
        depths[rows] += 1 - 2 * closes
        rows = free[crosses]
        heads[at[rows]] = new = at[rows]
        _place_tails(heads, new, new + wanted[new], new + left[rows], max_shift)
    return heads


def bounded_shuffle(rng: Rng, lengths: np.ndarray, span: int) -> np.ndarray:
    block = np.cumsum(positions_in(lengths) % span == 0)
    # Blocks are of even length, so neighbours in this order are of one block.
    order = shuffled_within(rng, block)
    heads = np.empty_like(order)
    heads[order[::2]] = heads[order[1::2]] = np.minimum(order[::2], order[1::2])
    return heads


def copy(lengths: np.ndarray, block: int | None) -> np.ndarray:
    position, length = positions_in(lengths), np.repeat(lengths, lengths)
    span = 2 * block if block else length
    within = position % span
    half = np.minimum(span, length - position + within) >> 1
    return np.arange(len(position)) - half * (within >= half)


def shuffled_within(rng: Rng, groups: np.ndarray) -> np.ndarray:
    """A permutation that moves tokens only within their group. `groups` must ascend."""
    return np.argsort(groups << 32 | rng.integers(2**32, size=len(groups)))


def _columns(lengths: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Per position: its index, the sentence's start and the positions left, for each sentence.

    The longest come first, so those that reach a position are a prefix of any state kept by row.
    """
    order = np.argsort(-lengths, kind="stable")
    starts, lengths = starts_of(lengths)[order], lengths[order]
    for position, rows in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0]))):
        yield starts[:rows] + position, starts[:rows], lengths[:rows] - position


def _walk_stack(rng: Rng, lengths: np.ndarray, rule: Rule, any_order: bool = False) -> np.ndarray:
    heads = np.empty(lengths.sum(), int)
    stack = np.empty_like(heads)
    depths = np.zeros_like(lengths)
    for at, start, left in _columns(lengths):
        depth = depths[: len(at)]
        closes = rule(depth, left, rng.random(len(at)))
        # Pushing in every sentence avoids a branch: where one closes, the push is just ignored.
        top = start + depth
        stack[top] = at
        top -= closes
        if any_order:
            chosen = top - closes * (rng.random(len(at)) * depth).astype(int)
            heads[at] = stack[chosen]
            stack[chosen] = stack[top]
        else:
            heads[at] = stack[top]
        depth += 1 - 2 * closes
    return heads


def _place_tails(
    heads: np.ndarray, new: np.ndarray, wanted: np.ndarray, end: np.ndarray, max_shift: int | None
) -> None:
    """Take the free place nearest to `wanted`, the earlier on a tie. Places past `end` are free."""
    shift = 0
    while len(new) and (max_shift is None or abs(shift) <= max_shift):
        place = np.maximum(wanted + shift, new)
        inside = place < end
        taken = inside & (heads.take(place, mode="clip") >= 0)
        fits = inside & ~taken
        heads[place[fits]] = new[fits]
        new, wanted, end = new[taken], wanted[taken], end[taken]
        shift = -shift if shift < 0 else -shift - 1
