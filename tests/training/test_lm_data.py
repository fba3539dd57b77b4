import math
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pytest
import torch

from lexgraft.data import token_ids
from lexgraft.spec.tokenizers import SPECIAL_IDS
from lexgraft.training import lm_data
from lexgraft.training.batching import IGNORE, Examples, mixed, tempered
from lexgraft.training.device import Device
from lexgraft.training.lm import tally
from lexgraft.training.lm_data import Sentences, causal_examples, masked_examples, scoring_examples

CLS, SEP, MASK = (SPECIAL_IDS[role] for role in ("cls", "sep", "mask"))
CPU = Device(torch.device("cpu"), bf16=False)


def sentences_of(rows):
    return Sentences.of(pa.table({"ids": pa.array(rows, pa.list_(pa.int32()))}))


def test_causal_examples_predict_each_token_and_sentence_end_once(make_model, sentences, rows):
    examples = causal_examples(sentences, make_model())
    assert examples.lengths.max() <= 16
    assert examples.by_token["ids"].tolist() == list(chain(*([CLS, *row] for row in rows)))
    assert examples.by_token["targets"].tolist() == list(chain(*([*row, SEP] for row in rows)))
    assert examples.tokens == len(examples.by_token["ids"])


def test_masking_follows_bert_and_loses_no_word(make_model, rows):
    model = make_model(objective="masked")
    examples = masked_examples(sentences_of(rows * 40), model, 0.25, np.random.default_rng(0))
    ids, targets = examples.by_token["ids"], examples.by_token["targets"]
    chosen = targets != IGNORE
    original = np.where(chosen, targets, ids)
    assert [i for i in original if i not in (CLS, SEP)] == list(chain(*rows * 40))
    assert (original[examples.starts] == CLS).all()
    assert examples.lengths.max() <= 16
    assert chosen.sum() / sum(map(len, rows * 40)) == pytest.approx(0.25, abs=0.01)
    assert (ids[chosen] == MASK).mean() == pytest.approx(0.8, abs=0.02)
    assert (ids[chosen] == targets[chosen]).mean() == pytest.approx(0.1, abs=0.02)


def test_next_sentence_labels_say_whether_the_second_follows(make_model):
    rows = [[100 + index] * (1 + index % 3) for index in range(400)]
    model = make_model(objective="masked", next_sentence=True)
    examples = masked_examples(sentences_of(rows), model, 1e-9, np.random.default_rng(0), True)
    follows = examples.by_example["follows"]
    assert follows.mean() == pytest.approx(0.5, abs=0.1)
    for index in range(200):
        batch = examples.batch(np.array([index]))
        ids = batch["ids"][0].tolist()
        first, second = rows[ids[1] - 100], rows[ids[-2] - 100]
        assert ids == [CLS, *first, SEP, *second, SEP]
        assert batch["types"][0].tolist() == [0] * (len(first) + 2) + [1] * (len(second) + 1)
        assert follows[index] == (second[0] == first[0] + 1)


def test_batches_keep_the_budget_and_waste_little():
    rng = np.random.default_rng(0)
    lengths = rng.integers(3, 60, 5000)
    examples = Examples(lengths, {"ids": np.ones(lengths.sum(), int)})
    batches = list(examples.batches(512, rng))
    assert sorted(chain(*(batch.index for batch in batches))) == list(range(5000))
    assert max(batch["ids"].numel() for batch in batches) <= 512
    assert sum(batch["ids"].numel() for batch in batches) < 1.01 * lengths.sum()


def test_a_streamed_pass_reads_every_sentence_once(tmp_path, monkeypatch, make_model):
    monkeypatch.setattr(token_ids, "ROW_GROUP_TOKENS", 30)
    monkeypatch.setattr(lm_data, "GROUPS_IN_MEMORY", 3)
    rows = [[5 + index] * 3 for index in range(200)]
    token_ids.write_ids(tmp_path, "train", [pa.array(rows, pa.list_(pa.int32()))], 205)
    batches = lm_data.training_batches(tmp_path, make_model(), 32, 0.25, seed=0)
    firsts = (b["targets"][(b["ids"] == CLS) & (b["targets"] != IGNORE)].tolist() for b in batches)
    seen = list(islice(chain.from_iterable(firsts), 400))
    assert sorted(seen[:200]) == sorted(seen[200:]) == list(range(5, 205))
    assert seen[:200] != seen[200:]


def test_streams_are_drawn_by_tempered_size():
    examples = Examples(np.array([1]), {"ids": np.array([1])})
    streams = [examples.passes(1, np.random.default_rng(0)) for _ in range(2)]
    sources = [batch.source for batch in islice(mixed(streams, tempered([900, 100], 2), 0), 2000)]
    assert np.mean(sources) == pytest.approx(10 / (30 + 10), abs=0.03)


def test_perplexity_is_that_of_the_definition(make_model, rows):
    model = make_model(max_length=64)
    nats = []
    with torch.no_grad():
        for row in rows:
            scores = model.logits(model.hidden(torch.tensor([[CLS, *row]]))[0]).log_softmax(-1)
            nats += [-scores[place, token].item() for place, token in enumerate([*row, SEP])]
    scored = tally(model, scoring_examples(sentences_of(rows), model), CPU)
    assert scored.targets == len(nats)
    assert math.exp(scored.loss) == pytest.approx(math.exp(np.mean(nats)), rel=1e-5)


@pytest.mark.parametrize("objective", ["causal", "masked"])
def test_scores_do_not_depend_on_batch_size(objective, make_model, sentences, monkeypatch):
    model = make_model(objective=objective)
    large = tally(model, scoring_examples(sentences, model), CPU)
    monkeypatch.setattr(Device, "scoring_tokens", 40)
    small = tally(model, scoring_examples(sentences, model), CPU)
    assert (small.targets, small.correct) == (large.targets, large.correct)
    assert small.nats == pytest.approx(large.nats, rel=1e-6)
