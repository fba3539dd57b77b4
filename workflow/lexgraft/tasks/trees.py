"""The best dependency tree under arc scores (Chu and Liu 1965; Edmonds 1967)."""

import numpy as np


def best_tree(scores: np.ndarray) -> list[int]:
    """Each word's head. `scores[child, head]` has a column 0 for the root, which gets one child."""
    square = np.vstack([np.full(scores.shape[1], -np.inf), scores.astype(np.float64)])
    np.fill_diagonal(square, -np.inf)
    heads = _arborescence(square)
    if (heads[1:] == 0).sum() > 1:
        # With every root arc this costly, the best tree uses only one.
        square[1:, 0] -= 1 + len(square) * np.ptp(scores)
        heads = _arborescence(square)
    return [int(head) for head in heads[1:]]


def _arborescence(scores: np.ndarray) -> np.ndarray:
    contractions = []
    while found := _find_cycle(heads := scores.argmax(1)):
        cycle = np.array(found)
        rest = np.setdiff1d(np.arange(len(scores)), cycle)
        entering = scores[np.ix_(cycle, rest)] - scores[cycle, heads[cycle]][:, None]
        leaving = scores[np.ix_(rest, cycle)]
        contractions.append((heads, cycle, rest, entering.argmax(0), leaving.argmax(1)))
        smaller = np.full((len(rest) + 1, len(rest) + 1), -np.inf)
        smaller[:-1, :-1] = scores[np.ix_(rest, rest)]
        smaller[-1, :-1], smaller[:-1, -1] = entering.max(0), leaving.max(1)
        scores = smaller
    for outer, members, rest, entered, left in reversed(contractions):
        from_cycle = heads[:-1] == len(rest)
        outer[rest] = np.where(from_cycle, members[left], rest[heads[:-1] % len(rest)])
        outer[members[entered[heads[-1]]]] = rest[heads[-1]]
        heads = outer
    return np.asarray(heads)


def _find_cycle(heads: np.ndarray) -> list[int]:
    parents = heads.tolist()
    rooted = {0}
    for word in range(1, len(parents)):
        path: list[int] = []
        while word not in rooted:
            if word in path:
                return path[path.index(word) :]
            path.append(word)
            word = parents[word]
        rooted.update(path)
    return []
