"""The best dependency tree under arc scores (Chu and Liu 1965; Edmonds 1967)."""

from dataclasses import dataclass, field
from functools import reduce

import numpy as np


def best_tree(scores: np.ndarray) -> list[int]:
    """Each word's head. `scores[child, head]` has a column 0 for the root, which gets one child."""
    square = np.vstack([np.full(scores.shape[1], -np.inf), scores.astype(np.float64)])
    np.fill_diagonal(square, -np.inf)
    heads = _arborescence(square)
    if heads.count(0) > 1:
        # With every root arc this costly, the best tree uses only one.
        square[1:, 0] -= 1 + len(square) * np.ptp(scores)
        heads = _arborescence(square)
    return heads


@dataclass(eq=False, slots=True)
class _Group:
    """A word, or a cycle of groups that counts as one."""

    words: list[int]
    losses: np.ndarray
    """For each head, how much worse it is than the best: 0 or less."""
    head: int
    members: list["_Group"] = field(default_factory=list)

    @classmethod
    def of_cycle(cls, members: list["_Group"]) -> "_Group":
        words = [word for member in members for word in member.words]
        scores = reduce(np.maximum, (member.losses for member in members))
        scores[words] = -np.inf
        head = int(scores.argmax())
        return cls(words, scores - scores[head], head, members)


def _arborescence(scores: np.ndarray) -> list[int]:
    """The heads of words 1 and up."""
    words = range(1, len(scores))
    losses, best = scores[1:] - scores[1:].max(1, keepdims=True), scores.argmax(1).tolist()
    group_of = {word: _Group([word], losses[word - 1], best[word]) for word in words}
    rooted: list[_Group] = []
    for word in words:
        path: list[_Group] = []
        while group := group_of.get(word):
            if group in path:
                start = path.index(group)
                group, path = _Group.of_cycle(path[start:]), path[:start]
                group_of.update(dict.fromkeys(group.words, group))
            path.append(group)
            word = group.head
        rooted += path
        for done in (done for group in path for done in group.words):
            del group_of[done]
    return _opened(rooted, len(words))


def _opened(groups: list[_Group], count: int) -> list[int]:
    """A cycle is broken at the member that loses least by taking the cycle's head."""
    heads = [0] * count
    left = [(group, group.head) for group in groups]
    while left:
        group, head = left.pop()
        if group.members:
            entered = max(group.members, key=lambda member: member.losses[head])
            left += [(one, head if one is entered else one.head) for one in group.members]
        else:
            heads[group.words[0] - 1] = head
    return heads
