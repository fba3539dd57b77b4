"""Whole texts and pairs of texts, as windows that fit a model's input."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from lexgraft.models.model import Model
from lexgraft.tasks.base import Columns
from lexgraft.training.batching import Batch, Examples
from lexgraft.training.device import Device


def text_windows(model: Model, data: Columns) -> Examples:
    """A long text fills one window after another. A long pair loses the end of its longer side.

    The column `text` holds each window's row in `data`.
    """
    pairs = _pairs(data)
    singles = {row: text for row, text in enumerate(data["text"]) if row not in pairs}
    windows = [*_single_windows(model, singles), *_pair_windows(model, pairs)]
    unknown = [model.vocabulary.special_ids["unk"]]
    by_token: Any = {
        "ids": [ids or unknown for _, ids, _ in windows],
        "types": [types or [0] for _, _, types in windows],
    }
    return Examples.from_lists(by_token, text=[row for row, _, _ in windows])


def count_cut_pairs(model: Model, data: Columns) -> int:
    encodings = model.vocabulary.tokenizer.encode_batch_fast(list(_pairs(data).values()))
    return sum(len(encoding) > model.max_length for encoding in encodings)


def mean_over_windows(
    model: Model, data: Columns, read: Callable[[Batch], Tensor], device: Device
) -> Tensor:
    """For each text, the mean of what `read` gives for its windows, weighted by their lengths."""
    windows = text_windows(model, data)
    values, order = [], []
    for batch in windows.batches(device.scoring_tokens):
        values.append(read(batch.to(device.place)).float())
        order += batch.index.tolist()
    rows = torch.from_numpy(windows.by_example["text"][order])
    lengths = torch.from_numpy(windows.lengths[order]).float()
    shares = lengths / rows.bincount(lengths)[rows]
    weighted = torch.cat(values).cpu() * shares[:, None]
    return weighted.new_zeros(len(data["text"]), weighted.shape[1]).index_add(0, rows, weighted)


def _pairs(data: Columns) -> dict[int, tuple[str, str]]:
    seconds = enumerate(data.get("text_pair", []))
    return {row: (data["text"][row], second) for row, second in seconds if second is not None}


def _single_windows(
    model: Model, texts: dict[int, str]
) -> Iterator[tuple[int, list[int], list[int]]]:
    before, after = model.vocabulary.frame
    room = model.max_length - len(before) - len(after)
    encodings = model.vocabulary.tokenizer.encode_batch_fast(
        list(texts.values()), add_special_tokens=False
    )
    for row, encoding in zip(texts, encodings, strict=True):
        tokens = encoding.ids
        for start in range(0, max(1, len(tokens)), room):
            ids = before + tokens[start : start + room] + after
            yield row, ids, [0] * len(ids)


def _pair_windows(
    model: Model, pairs: dict[int, tuple[str, str]]
) -> list[tuple[int, list[int], list[int]]]:
    tokenizer = model.vocabulary.tokenizer
    tokenizer.enable_truncation(model.max_length)
    try:
        encodings = tokenizer.encode_batch_fast(list(pairs.values()))
    finally:
        tokenizer.no_truncation()
    return [(row, e.ids, e.type_ids) for row, e in zip(pairs, encodings, strict=True)]
