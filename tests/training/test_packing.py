from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexgraft.data import token_ids
from lexgraft.training.batching import IGNORE, Examples
from lexgraft.training.lm_data import packed, row_length, training_batches


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=60), st.sampled_from([8, 32]))
def test_batches_hold_every_sentence_whole_and_once(lengths, length):
    ids = 1 + np.arange(sum(lengths))
    examples = Examples(np.array(lengths), {"ids": ids, "targets": -ids - 1000})
    rng = np.random.default_rng(0)
    found, tokens = [], 0
    for batch in packed(examples, length, rng).batches(64, rng):
        real = batch["ids"] > 0
        assert batch["targets"].equal((-batch["ids"] - 1000).masked_fill(~real, IGNORE))
        assert batch.tokens == batch.count == real.sum()
        tokens += batch.tokens
        for row, steps in zip(batch["ids"].tolist(), batch["position_ids"].tolist(), strict=True):
            edges = [place for place, step in enumerate([*steps, 0]) if step == 0]
            assert all(steps[a:b] == list(range(b - a)) for a, b in pairwise(edges))
            found += [row[a:b] for a, b in pairwise(edges) if row[a:b] != [0]]
    assert sorted(found) == [part.tolist() for part in np.split(ids, np.cumsum(lengths)[:-1])]


@pytest.mark.parametrize(
    ("lengths", "batch_tokens", "expected"),
    [
        ([8], 2048, 32),
        ([40], 2048, 128),
        ([*range(5, 60)], 2048, 64),
        ([10] * 999 + [100], 2048, 32),
        ([300], 2048, None),
        ([8], 50, None),
    ],
)
def test_rows_are_the_shortest_that_waste_little(lengths, batch_tokens, expected):
    assert row_length(np.array(lengths), batch_tokens) == expected


@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_a_stream_has_one_shape_and_keeps_its_share_of_targets(objective, make_model, tmp_path):
    rng = np.random.default_rng(0)
    rows = [[9] * length for length in rng.integers(3, 50, 5000)]
    token_ids.write_ids(tmp_path, "train", [pa.array(rows, pa.list_(pa.int32()))], 10)
    model = make_model(objective=objective, max_length=64)
    stream = (batch.to("cpu") for batch in training_batches(tmp_path, model, 2048, 0.25, 0))
    batches = [batch for batch in islice(stream, 50) if batch.slots]
    assert len(batches) >= 49
    assert len({(batch["ids"].shape, batch["positions"].shape) for batch in batches}) == 1
    assert all(batch.count == (batch["wanted"] != IGNORE).sum() for batch in batches)
    tokens, targets = (np.mean([getattr(b, name) for b in batches]) for name in ("tokens", "count"))
    assert tokens > 0.98 * 2048
    share = 1 if objective == "causal" else 0.25 * 26 / 28
    assert targets / tokens == pytest.approx(share, rel=0.03)
