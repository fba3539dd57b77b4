"""Word vectors against plain `transformers`, and where they are kept."""

import sys
from pathlib import Path

import pytest
import torch
import transformers

from lexgraft.config.files import DataFile
from lexgraft.errors import UserError
from lexgraft.models.pretrained import import_model
from lexgraft.probing import features
from lexgraft.probing.examples import Sentences
from lexgraft.stages.probe_static import lookup_features, read_vectors
from lexgraft.training.device import Device
from tasks import toys

FP32 = Device(torch.device("cpu"), bf16=False)
SENTENCES = [["maria", "slowly", "sees", "zebras"], ["oslo"], ["the", "éé", "cat"]]


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    for family in ("bert", "gpt2", "llama"):
        auto = transformers.AutoModelForCausalLM if family == "llama" else None
        toys.hub_model(family, folder / family, auto, num_hidden_layers=2)
    return folder


def numbered(sentences):
    found = Sentences()
    for words in sentences:
        found.add(words)
    return found


def plain_vectors(folder, words, subword):
    """[layers, words, width], from running text."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    encoding = tokenizer(" " + " ".join(words), return_tensors="pt")
    output = transformers.AutoModel.from_pretrained(folder)(**encoding, output_hidden_states=True)
    states, owners = torch.cat(output.hidden_states), encoding.word_ids()
    pick = {"first": lambda s: s[:, 0], "last": lambda s: s[:, -1], "mean": lambda s: s.mean(1)}
    pieces = (states[:, [owner == word for owner in owners]] for word in range(len(words)))
    return torch.stack([*map(pick[subword], pieces)], dim=1)


@pytest.mark.parametrize(
    ("family", "subword"),
    [("bert", "first"), ("bert", "last"), ("bert", "mean"), ("gpt2", "last"), ("llama", "mean")],
)
def test_word_vectors_are_the_librarys_hidden_states(checkpoints, tmp_path, family, subword):
    folder = checkpoints / family
    expected = torch.cat([plain_vectors(folder, words, subword) for words in SENTENCES], dim=1)
    for device, tolerance in [(FP32, 1e-5), (Device(FP32.place, bf16=True), 0.03)]:
        model = import_model(folder)
        found = features.word_features(model, device, numbered(SENTENCES), subword, tmp_path)
        assert (found - expected).norm() < tolerance * expected.norm()


@pytest.mark.parametrize("family", ["bert", "gpt2", "llama"])
def test_every_word_gets_one_vector_of_its_own(checkpoints, family):
    odd = ["cat", "\u200b", "z" * 90, "\u00ad", "12 500", "[SEP]", "<|endoftext|>", "猫"]
    sentences = [odd, ["maria", "oslo", "sees"] * 100, ["oslo"]]
    model = import_model(checkpoints / family)
    # Without positions, a word's vector in layer 0 tells which word it is.
    for name, weight in model.named_parameters():
        if "position" in name or "wpe" in name:
            weight.data.zero_()
    rows, vectors = zip(*features.word_vectors(model, FP32, sentences, "last"), strict=True)
    assert sorted(torch.cat(rows).tolist()) == list(range(309))
    embedded = torch.cat(vectors, dim=1)[0, torch.cat(rows).argsort()]
    assert embedded.isfinite().all()
    is_oslo = (embedded - embedded[-1]).abs().amax(1) < 1e-5
    assert is_oslo.tolist() == [word == "oslo" for words in sentences for word in words]


def test_features_are_standardised_on_training_words_alone():
    sentences = numbered([list("abc"), list("de"), list("f")])
    sentences.held_out.add(("d", "e"))
    raw = torch.tensor([[1.0, 7], [2, 7], [3, 7], [100, 8], [200, 7], [6, 7]])
    found = features.standardise(raw[None].clone(), sentences.training_rows())[0]
    torch.testing.assert_close(found[:, 0], (raw[:, 0] - 3) / 3.5**0.5, rtol=0.01, atol=0)
    assert found.isfinite().all()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's mappings from /proc")
def test_large_features_lie_on_disk_and_leave_nothing(checkpoints, tmp_path, monkeypatch):
    def mapped():
        return str(tmp_path) in Path("/proc/self/maps").read_text()

    model = import_model(checkpoints / "bert")
    arguments = model, FP32, numbered(SENTENCES), "last", tmp_path
    in_memory = features.encode(*arguments)
    assert not mapped()
    monkeypatch.setattr(features, "IN_MEMORY_BYTES", 0)
    on_disk = features.encode(*arguments)
    assert mapped()
    assert torch.equal(on_disk, in_memory)
    assert not any(tmp_path.iterdir())
    del on_disk
    assert not mapped()


def vectors_file(write, content):
    return DataFile(path=write("vectors.txt", content), sha256="", suffix=".txt")


@pytest.mark.parametrize("start", ["", "3 2\n", "\ufeff3 2\r\n"])
def test_glove_and_word2vec_files_are_read_alike(write, start):
    file = vectors_file(write, start + "the 1 2 \n. . . 3 4\nother 5 6\n")
    vectors = read_vectors(file, {"the", ". . ."})
    table, unknown = lookup_features(["The", ". . .", "other"], vectors)
    assert (table.tolist(), unknown) == ([[[1, 2], [3, 4], [0, 0]]], 1)


@pytest.mark.parametrize("line", ["cat 1", "cat 1,5 2", "cat nan 2"])
def test_a_faulty_vector_names_its_line(write, line):
    with pytest.raises(UserError, match=r"vectors\.txt:2: expected a word and 2 numbers"):
        read_vectors(vectors_file(write, f"the 1 2\n{line}\n"), {"the", "cat"})
