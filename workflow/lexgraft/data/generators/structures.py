"""Where pairs stand in a sentence.

A structure returns `heads`: for each token of a chunk, the index of the token that opened its
pair, which for a head is its own. All sentences advance together, one numpy step per position.
"""

from collections.abc import Callable, Iterator

import numpy as np

from lexgraft.data.generators.distributions import Weighted
from lexgraft.data.offsets import positions_in, starts_of

Rng = np.random.Generator
Move = tuple[np.ndarray, np.ndarray | None]
"""Which sentences close a pair and, unless it is the latest one, how far down the stack it is."""
Rule = Callable[[np.ndarray, np.ndarray, np.ndarray], Move]
"""Takes each sentence's open pairs, its positions left and a uniform draw."""

_LARGEST_TABLE = 2**23


def nesting(rng: Rng, lengths: np.ndarray, open_probability: float) -> np.ndarray:
    def rule(depth: np.ndarray, left: np.ndarray, chance: np.ndarray) -> Move:
        return (depth == left) | ((depth > 0) & (chance >= open_probability)), None

    return _walk_stack(rng, lengths, rule)


def flat(rng: Rng, lengths: np.ndarray) -> np.ndarray:
    def rule(depth: np.ndarray, left: np.ndarray, chance: np.ndarray) -> Move:
        # Pick one of the pairs that are open or still unused.
        picked = (chance * ((left + depth) >> 1)).astype(int)
        return picked < depth, picked

    return _walk_stack(rng, lengths, rule)


def dyck(
    rng: Rng, lengths: np.ndarray, open_probability: float, max_depth: int | None
) -> np.ndarray:
    def rule(depth: np.ndarray, left: np.ndarray, chance: np.ndarray) -> Move:
        return (depth == (max_depth or -1)) | ((depth > 0) & (chance >= open_probability)), None

    return _walk_stack(rng, lengths, rule)


def reorder_tails(
    rng: Rng, lengths: np.ndarray, pairs: np.ndarray, is_tail: np.ndarray
) -> np.ndarray:
    """Make each tail close one of the open types, all equally likely, as shuffled Dyck does."""
    types = int(pairs.max()) + 1
    # A key stands for one type in one sentence.
    first_keys = np.repeat(np.arange(len(lengths)) * types, lengths)
    keys, names = first_keys + pairs, None
    if len(lengths) * types > _LARGEST_TABLE:
        # Only those of heads are read, and sorting is the slow part.
        opened = np.flatnonzero(~is_tail)
        names, numbers = np.unique(keys.take(opened), return_inverse=True)
        keys = np.zeros_like(keys)
        keys[opened] = numbers
    keys = keys.astype(np.int32)
    unclosed = np.zeros(keys.max() + 1, np.min_scalar_type(-lengths.max() - 1))
    open_keys = np.empty_like(keys)
    sizes = np.zeros_like(lengths)
    for at, start, _ in _columns(lengths):
        size, closes = sizes[: len(at)], is_tail.take(at)
        last = start + size
        open_keys[last] = keys.take(at)
        last -= closes
        chosen = last - (rng.random(len(at)) * (size * closes)).astype(int)
        keys[at] = key = open_keys.take(chosen)
        before = unclosed.take(key)
        unclosed[key] = after = before + ~closes - closes
        emptied = np.flatnonzero(after == 0)
        open_keys[chosen[emptied]] = open_keys.take(last[emptied])
        size += np.sign(after) - np.sign(before)
    return (keys if names is None else names[keys]) - first_keys


def crossing(
    rng: Rng,
    lengths: np.ndarray,
    distances: Weighted,
    max_shift: int | None,
    crossing_probability: float = 1.0,
    open_probability: float = 0.0,
) -> np.ndarray:
    """A free position starts a crossing pair, or otherwise takes one step of nesting."""
    heads = np.full(lengths.sum(), -1, np.int32)
    stack = np.zeros_like(heads)
    depths = np.zeros_like(lengths)
    for at, start, left in _columns(lengths):
        free = np.flatnonzero(heads.take(at) < 0)
        crosses = rng.random(len(free)) < crossing_probability
        # `compress` and `take` are several times as fast as indexing by a random mask.
        rows = free.compress(~crosses)
        here, depth = at.take(rows), depths.take(rows)
        closes = ((depth > 0) & (rng.random(len(rows)) >= open_probability)).astype(int)
        top = start.take(rows) + depth
        stack[top] = here.astype(np.int32)
        heads[here] = stack.take(top - closes)
        depths[rows] = depth + 1 - 2 * closes
        rows = free.compress(crosses)
        new = at.take(rows)
        heads[new] = new
        wanted, end = new + distances.draw(rng, len(new)), new + left.take(rows)
        _place_tails(heads, new, wanted, end, max_shift)
    return heads


def bounded_shuffle(rng: Rng, lengths: np.ndarray, span: int) -> np.ndarray:
    block = np.cumsum(positions_in(lengths) % span == 0)
    # Blocks are of even length, so neighbours in this order are of one block.
    order = shuffled_within(rng, block)
    heads = np.empty_like(order)
    heads[order[::2]] = heads[order[1::2]] = np.minimum(order[::2], order[1::2])
    return heads


def copy(lengths: np.ndarray, block: int | None) -> np.ndarray:
    halves = lengths // 2
    if block:
        blocks = -(-halves // block)
        halves = np.minimum(block, np.repeat(halves, blocks) - block * positions_in(blocks))
    back = np.outer(halves, [0, 1]).ravel()
    return np.arange(lengths.sum()) - np.repeat(back, np.repeat(halves, 2))


def shuffled_within(rng: Rng, groups: np.ndarray) -> np.ndarray:
    """A permutation that moves tokens only within their group. `groups` must ascend."""
    return np.argsort(groups << 32 | rng.integers(2**32, size=len(groups)))


def _columns(lengths: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Per position: its index, the sentence's start and the positions left, for each sentence.

    The longest come first, so those that reach a position are a prefix of any state kept by row.
    """
    # numpy sorts narrow integers in linear time.
    order = np.argsort(lengths.astype(np.min_scalar_type(lengths.max())), kind="stable")[::-1]
    starts, lengths = starts_of(lengths)[order], lengths[order]
    for position, rows in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0]))):
        yield starts[:rows] + position, starts[:rows], lengths[:rows] - position


def _walk_stack(rng: Rng, lengths: np.ndarray, rule: Rule) -> np.ndarray:
    heads = np.empty(lengths.sum(), np.int32)
    stack = np.empty_like(heads)
    depths = np.zeros_like(lengths)
    for at, start, left in _columns(lengths):
        depth = depths[: len(at)]
        closes, below = rule(depth, left, rng.random(len(at)))
        closes = closes.astype(int)
        # Pushing in every sentence avoids a branch: where one closes, the push is just ignored.
        top = start + depth
        stack[top] = at.astype(np.int32)
        top -= closes
        if below is not None:
            chosen = top - closes * below
            heads[at] = stack.take(chosen)
            stack[chosen] = stack.take(top)
        else:
            heads[at] = stack.take(top)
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
        fits, rest = np.flatnonzero(inside & ~taken), np.flatnonzero(taken)
        heads[place.take(fits)] = new.take(fits)
        new, wanted, end = new.take(rest), wanted.take(rest), end.take(rest)
        shift = -shift if shift < 0 else -shift - 1
