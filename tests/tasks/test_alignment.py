"""Words and answers keep their places under every tokenizer, window and odd character."""

import numpy as np
import pytest
import torch
import transformers

from lexgraft.config.finetuning import TaskSpec
from lexgraft.config.tokenizers import TokenizerSettings
from lexgraft.data.tokenizers import word_tokenizer
from lexgraft.errors import UserError
from lexgraft.models.lexicon import new_vocabulary
from lexgraft.models.pretrained import import_model
from lexgraft.models.vocabulary import Vocabulary
from lexgraft.models.words import word_windows
from lexgraft.spec.tokenizers import SPECIAL_IDS
from lexgraft.tasks.labelling import load
from lexgraft.tasks.passages import passages
from lexgraft.tasks.task_model import TaskModel
from lexgraft.tasks.texts import text_windows
from lexgraft.tasks.types.parsing import Parsing
from lexgraft.tasks.types.qa import answer_tokens, best_span
from lexgraft.tasks.types.tagging import Tagging
from lexgraft.training.batching import IGNORE
from lexgraft.training.device import Device
from tasks import toys

CPU = Device(torch.device("cpu"), bf16=False)
TAGGING = Tagging(TaskSpec(type="tagging"), list("ABCDE"))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for family in ("bert", "roberta", "xlm-roberta", "gpt2"):
        toys.hub_model(family, folder / family)
    return {path.name: import_model(path) for path in folder.iterdir()}


@pytest.fixture(params=["bert", "roberta", "xlm-roberta", "gpt2"])
def model(request, models):
    return models[request.param]


def targets(model, words, labels):
    found = TAGGING.examples(model, {"words": [words], "labels": [labels]}).by_token["targets"]
    return [TAGGING.labels[index] for index in found[found != IGNORE]]


def test_words_without_subwords_keep_their_labels_and_are_counted(models):
    model, words = models["bert"], ["a", "\u200b", "b", "\u00ad", "c"]
    assert targets(model, words, list("ABCDE")) == list("ABCDE")
    assert len(TaskModel(model, TAGGING).predict({"words": [words]}, CPU)[0]) == 5
    assert list(TAGGING.unread(model, {"words": [words]}).values()) == [2]


def test_a_word_has_the_pieces_of_running_text_wherever_it_stands(model):
    (window,) = word_windows(model.vocabulary, [["slowly", "and", "slowly"]], 32)
    first, middle, last = (window.ids[a:b] for a, b in zip(window.starts, window.ends, strict=True))
    running = model.vocabulary.tokenizer.encode("the and slowly", add_special_tokens=False).ids
    assert first == last
    assert running[-len(middle + last) :] == middle + last


def test_every_word_of_a_long_sentence_is_trained_on_and_scored_once(model):
    words = ["cat", "slowly", "oslo"] * 100
    words[150] = "q-" * 40
    labels = list("ABCDE") * 60
    assert targets(model, words, labels) == labels
    data = {"words": [words, ["cat"]], "labels": [labels, ["A"]]}
    assert TAGGING.score(data, TaskModel(model, TAGGING).predict(data, CPU))["accuracy"][1] == 301


def test_a_sentence_longer_than_the_window_gets_one_tree(models):
    parser = TaskModel(models["bert"], Parsing(TaskSpec(type="parsing"), ["dep"])).eval()
    torch.nn.init.normal_(parser.head.arcs.weight, generator=torch.Generator().manual_seed(0))
    (arcs,) = parser.predict({"words": [["cat", "sees", "oslo"] * 25]}, CPU)
    heads = [int(arc.split(":")[0]) for arc in arcs]
    assert len(heads) == 75 and heads.count(0) == 1
    for _ in range(7):
        heads = [head and heads[head - 1] for head in heads]
    assert not any(heads), "every word leads to the root"


def test_a_long_text_is_read_to_its_end(model):
    text = "the cat sees oslo slowly " * 30
    windows = text_windows(model, {"text": [text]})
    specials = model.vocabulary.special_ids.values()
    read = [token for token in windows.by_token["ids"].tolist() if token not in specials]
    assert read == model.vocabulary.tokenizer.encode(text, add_special_tokens=False).ids
    assert windows.lengths.max() == model.max_length


def fed_back(vocabulary, context, answer):
    """What is cut from the context when a model points at its training targets."""
    start, found = context.index(answer), set()
    for window in passages(vocabulary, ["the cat?"], [context], 32):
        assert len(window.ids) <= 32
        first, last = answer_tokens(window, (start, start + len(answer)))
        if first:
            logits = np.zeros((32, 2))
            logits[first, 0] = logits[last, 1] = 1
            found.add(context[slice(*best_span(window, logits, context)[1])])
    return found


@pytest.mark.parametrize("before", ["the ", "\ufeffthe… cat\r\nsees  ", "ﬁ 😀 é ", "cat " * 90])
@pytest.mark.parametrize("answer", ["oslo", "Maria  and Jon", "cafe\u0301"])
def test_answers_are_cut_from_the_context_as_written(model, before, answer):
    assert fed_back(model.vocabulary, f"{before}{answer} slowly" + " cat" * 40, answer) == {answer}


def test_an_answer_in_any_place_lies_whole_in_some_window(models):
    for place in range(60):
        context = "cat " * place + "maria and jon" + " cat" * (59 - place)
        assert fed_back(models["bert"].vocabulary, context, "maria and jon") == {"maria and jon"}


def test_chinese_answers_gain_no_spaces(models):
    context = "他在1998年搬到上海。"
    own = word_tokenizer(list(context), TokenizerSettings(type="word", split_punctuation=True))
    for vocabulary in (Vocabulary(own, SPECIAL_IDS), models["roberta"].vocabulary):
        assert fed_back(vocabulary, context, "上海") == {"上海"}


def test_a_lexicon_that_would_shift_robertas_positions_is_refused(tmp_path):
    toys.hub_model("roberta", tmp_path, pad_token_id=3, max_position_embeddings=36)
    model = import_model(tmp_path)
    word_tokenizer(["a"]).save(str(tmp_path / "tokenizer.json"))
    with pytest.raises(UserError, match="shift every frozen position"):
        new_vocabulary(tmp_path, model.vocabulary, model.encoder)


def test_training_a_classifier_on_first_tokens_gives_the_plain_gradients(tmp_path):
    auto = transformers.AutoModelForSequenceClassification
    toys.hub_model("distilbert", tmp_path, auto, num_hidden_layers=2)
    ours, theirs = load(tmp_path).model, auto.from_pretrained(tmp_path)
    data = {"text": ["the cat sees oslo", "jon"], "label": ["LABEL_0", "LABEL_1"]}
    (batch,) = ours.task.examples(ours.model, data).batches(100)
    loss = ours.loss(batch)
    expected = theirs(batch["ids"], attention_mask=batch.mask, labels=batch["targets"]).loss
    (loss + expected).backward()
    torch.testing.assert_close(loss, expected)
    for name, weight in ours.model.encoder.body.network.named_parameters():
        torch.testing.assert_close(weight.grad, theirs.distilbert.get_parameter(name).grad)
