"""Dependency parsing with a biaffine head. A word's prediction is written `head:relation`."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexgraft.models.model import Model
from lexgraft.models.words import word_windows
from lexgraft.tasks.base import Columns, Scores, Task, at_first_subwords, by_sentence
from lexgraft.tasks.metrics import accuracy
from lexgraft.training.batching import IGNORE, Batch, Examples
from lexgraft.training.device import Device


def _arcs(heads: list[int], relations: list[str]) -> list[str]:
    return [f"{head}:{relation}" for head, relation in zip(heads, relations, strict=True)]


class Parsing(Task):
    head_kind = "arcs"
    label_column = "relations"

    def gold(self, data: Columns) -> list[Any]:
        return list(map(_arcs, data["heads"], data["relations"], strict=True))

    def examples(self, model: Model, data: Columns) -> Examples:
        """Columns other than `ids` hold one value per word, from the left."""
        label_ids = self.label_ids
        columns: dict[str, Any] = {name: [] for name in ("ids", "starts", "targets", "relations")}
        windows = word_windows(model.vocabulary, data["words"], model.max_length)
        for window in windows:
            first, count = window.first_word, len(window.starts)
            words, spare = slice(first, first + count), len(window.ids) - count
            # In a sentence of several windows, arcs between them are not trained on.
            heads = [
                0 if head == 0 else head - first if first < head <= first + count else IGNORE
                for head in data["heads"][window.sentence][words]
            ]
            relations = [
                label_ids.get(r, IGNORE) for r in data["relations"][window.sentence][words]
            ]
            columns["ids"].append(window.ids)
            columns["starts"].append(window.starts + [0] * spare)
            columns["targets"].append(heads + [IGNORE] * spare)
            columns["relations"].append(relations + [IGNORE] * spare)
        return Examples.from_lists(columns, words=[len(window.starts) for window in windows])

    def loss(self, head: Any, states: Tensor, batch: Batch) -> Tensor:
        arcs, *features = head(states.gather(1, batch["starts"][..., None].expand_as(states)))
        beyond = torch.arange(arcs.shape[-1], device=arcs.device) > batch["words"][:, None, None]
        heads = batch["targets"]
        relations = head.relation_scores(*features, heads.clamp(min=0))
        wanted = batch["relations"].masked_fill(heads == IGNORE, IGNORE)
        arc_loss, relation_loss = (
            functional.cross_entropy(scores.flatten(0, 1), gold.flatten(), reduction="sum")
            for scores, gold in ((arcs.masked_fill(beyond, -torch.inf), heads), (relations, wanted))
        )
        return (arc_loss + relation_loss) / batch.count

    def predict(self, model: Model, head: Any, data: Columns, device: Device) -> list[Any]:
        windows = word_windows(model.vocabulary, data["words"], model.max_length)
        states = at_first_subwords(model, windows, device)
        sentences = [torch.cat(parts) for parts in by_sentence(windows, states, len(data["words"]))]
        by_length = defaultdict(list)
        for index, words in enumerate(sentences):
            by_length[len(words)].append(index)
        predicted: dict[int, list[str]] = {}
        for length, indices in by_length.items():
            step = max(1, device.scoring_tokens // length)
            for group in (indices[start : start + step] for start in range(0, len(indices), step)):
                trees = self._trees(head, torch.stack([sentences[index] for index in group]))
                predicted.update(zip(group, trees, strict=True))
        return [predicted[index] for index in range(len(sentences))]

    def _trees(self, head: Any, words: Tensor) -> list[list[str]]:
        arcs, *features = head(words)
        heads = [best_tree(scores) for scores in arcs.float().log_softmax(-1).cpu().numpy()]
        scores = head.relation_scores(*features, torch.tensor(heads, device=words.device))
        relations = [[self.labels[index] for index in row] for row in scores.argmax(-1).tolist()]
        return list(map(_arcs, heads, relations, strict=True))

    def baseline(self, data: Columns) -> list[Any]:
        """Each word hangs on the next one, by the commonest relation."""
        return [
            _arcs([*range(2, len(words) + 1), 0], [self.majority] * len(words))
            for words in data["words"]
        ]

    def score(self, data: Columns, predicted: list[Any]) -> Scores:
        """Over all words, punctuation included, as in the CoNLL 2018 shared task."""
        gold, guessed = list(chain(*self.gold(data))), list(chain(*predicted))
        if not gold:
            return {}
        heads = [[arc.partition(":")[0] for arc in arcs] for arcs in (gold, guessed)]
        return {"las": (accuracy(gold, guessed), len(gold)), "uas": (accuracy(*heads), len(gold))}


def best_tree(scores: np.ndarray) -> list[int]:
    """Each word's head, by Chu-Liu-Edmonds. Column 0 of `scores` is the root, with one child."""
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
    members: list[_Group] = field(default_factory=list)

    @classmethod
    def of_cycle(cls, members: list[_Group]) -> _Group:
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


TASK = Parsing
