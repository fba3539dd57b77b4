"""X-Mixup's loss against its definition, written out for one unpadded pair at a time."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from lexgraft.config.encoders import Architecture
from lexgraft.config.finetuning import SourceSpec, TaskSpec
from lexgraft.data.tokenizers import word_tokenizer
from lexgraft.finetuning.datasets import Dataset
from lexgraft.finetuning.mixup import Mixup
from lexgraft.models.building import new_encoder
from lexgraft.models.lexicon import Lexicon
from lexgraft.models.model import Model
from lexgraft.models.vocabulary import Vocabulary
from lexgraft.spec.tokenizers import SPECIAL_IDS
from lexgraft.tasks.task_model import TaskModel
from lexgraft.tasks.types.classification import Classification

ORIGINALS, TRANSLATIONS, LABELS = ["a b c d", "b", "c a"], ["x y", "y z x z y", "z"], "pqp"
HEADS, HEAD_SIZE, ORIGINALS_WEIGHT = 2, 8, 0.4


@pytest.fixture
def classifier():
    torch.manual_seed(0)
    shape = {"objective": "masked", "positions": "absolute", "layers": 2, "heads": HEADS}
    encoder = new_encoder(Architecture(width=HEADS * HEAD_SIZE, **shape))
    lexicon = Lexicon(Vocabulary(word_tokenizer([*"abcdxyz"]), SPECIAL_IDS), encoder)
    task = Classification(TaskSpec(type="classification"), ["p", "q"])
    model = TaskModel(Model(encoder, lexicon), task).eval().requires_grad_(False)
    # Small weights would make every attention uniform.
    for weight in model.parameters():
        weight.add_(0.3 * torch.randn_like(weight))
    return model


def attention(queries, keys):
    return (queries @ keys.mT / HEAD_SIZE**0.5).softmax(-1)


def mixed_states(model, ids, original_ids, gate):
    bert = model.encoder.body.network
    first, second = bert.encoder.layer
    own, given = (bert.embeddings(inputs_embeds=model.table()[one]) for one in (ids, original_ids))
    parts = first.attention.self
    (queries, keys, values), (given_queries, given_keys, given_values) = (
        [
            projection(states[0]).view(-1, HEADS, HEAD_SIZE).transpose(0, 1)
            for projection in (parts.query, parts.key, parts.value)
        ]
        for states in (own, given)
    )
    across, back = attention(queries, given_keys), attention(given_queries, keys)
    entropy = sum(torch.special.entr(weights).sum(-1).mean() for weights in (across, back))
    share = 0.5 * torch.sigmoid(gate[0] * entropy + gate[1])
    mixed = share * (across @ given_values) + (1 - share) * (attention(queries, keys) @ values)
    attended = first.attention.output(mixed.transpose(0, 1).flatten(1)[None], own)
    return second(first.feed_forward_chunk(attended))


def pair_loss(classifier, translation, original, label, gate):
    model, head = classifier.model, classifier.head
    encode = model.vocabulary.tokenizer.encode
    ids, original_ids = (torch.tensor([encode(text).ids]) for text in (translation, original))
    states, given = mixed_states(model, ids, original_ids, gate), model.hidden(original_ids)
    ours, theirs = (head(one)[0].log_softmax(-1) for one in (states, given))
    gold = classifier.task.labels.index(label)
    task = -ORIGINALS_WEIGHT * theirs[gold] - (1 - ORIGINALS_WEIGHT) * ours[gold]
    consistency = (theirs.exp() * (theirs - ours)).sum()
    return task + consistency + functional.mse_loss(states.mean(1), given.mean(1))


@torch.no_grad()
def test_the_loss_of_a_padded_batch_follows_the_definition(classifier, monkeypatch):
    monkeypatch.setattr("lexgraft.finetuning.mixup.MIXED_STEPS", 1)
    datasets = []
    for texts, original in [(ORIGINALS, None), (TRANSLATIONS, 0)]:
        data = {"text": texts, "label": [*LABELS]}
        spec = SourceSpec(task=classifier.task.spec, original=original)
        examples = classifier.task.examples(classifier.model, data)
        datasets.append(Dataset(spec, classifier, data, examples, None))
    mixup, gate = Mixup(datasets, layer=1), torch.tensor([0.7, -0.4])
    mixup.gate.copy_(gate)
    batch = datasets[1].examples.batch(np.array([2, 0, 1]))
    pairs = zip(TRANSLATIONS, ORIGINALS, LABELS, strict=True)
    expected = torch.stack([pair_loss(classifier, *pair, gate) for pair in pairs]).mean()
    torch.testing.assert_close(mixup.loss(datasets[1], batch, part=1), expected)
