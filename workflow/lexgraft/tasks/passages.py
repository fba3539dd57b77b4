"""A question with each of the overlapping windows of its context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lexgraft.errors import UserError
from lexgraft.models.vocabulary import Slot, Vocabulary

LONGEST_QUESTION = 64
LARGEST_OVERLAP = 128


@dataclass(frozen=True)
class Passage:
    question: int
    ids: list[int]
    types: list[int]
    first: int
    """The position in `ids` at which the context's tokens begin."""
    offsets: np.ndarray
    """A row for each of those tokens: its start and end among the context's characters."""
    before: float
    """Where the context's tokens before this window end."""
    after: float
    """Where those after it start."""


def passages(
    vocabulary: Vocabulary, questions: Sequence[str], contexts: Sequence[str], max_length: int
) -> list[Passage]:
    """A context that gives no token has no passage."""
    template, tokenizer = vocabulary.template(2), vocabulary.tokenizer
    room = max_length - sum(slot.token is not None for slot in template)
    if room < 2:
        raise UserError(f"A question and its context do not fit into {max_length} tokens.")
    distinct = list(dict.fromkeys(contexts))
    encodings = tokenizer.encode_batch(distinct, add_special_tokens=False)
    read = {
        context: (encoding.ids, np.array(encoding.offsets))
        for context, encoding in zip(distinct, encodings, strict=True)
    }
    found = []
    for index, encoding in enumerate(
        tokenizer.encode_batch_fast(questions, add_special_tokens=False)
    ):
        question = encoding.ids[: min(LONGEST_QUESTION, room // 2)]
        question = question or [vocabulary.special_ids["unk"]]
        ids, offsets = read[contexts[index]]
        for window in _windows(len(ids), room - len(question)):
            before = offsets[window.start - 1, 1] if window.start else 0
            after = offsets[window.stop, 0] if window.stop < len(ids) else np.inf
            filled = _filled(template, question, ids[window])
            found.append(Passage(index, *filled, offsets[window], before, after))
    return found


def _windows(tokens: int, size: int) -> Iterator[slice]:
    overlap = min(LARGEST_OVERLAP, size // 2)
    for start in range(0, max(tokens - overlap, min(tokens, 1)), size - overlap):
        yield slice(start, start + size)


def _filled(
    template: list[Slot], question: list[int], context: list[int]
) -> tuple[list[int], list[int], int]:
    ids: list[int] = []
    types: list[int] = []
    first = 0
    for slot in template:
        if slot.text == 1:
            first = len(ids)
        part = [slot.token] if slot.token is not None else context if slot.text else question
        ids += part
        types += [slot.type] * len(part)
    return ids, types, first
