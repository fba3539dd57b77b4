"""The `translations` start, on each kind of tokenizer."""

import numpy as np
import pytest
from tokenizers import Tokenizer

from grafting import cipher
from lexgraft.alignment.translations import learn_translations
from lexgraft.errors import UserError
from lexgraft.initialisers.translated import mixed_rows, translated
from lexgraft.models.vocabulary import Vocabulary

ROLES = ("pad", "unk", "cls", "sep", "mask")


class Graft:
    def __init__(self, original, pairs=(), entries=(), text=(), room=2000):
        table = learn_translations(cipher.table(pairs), cipher.table(entries), text)
        self.original = original
        self.vocabulary, self.weights = translated(
            table, original, original.size, original.size + room
        )

    def ids(self, text):
        return self.vocabulary.tokenizer.encode(text, add_special_tokens=False).ids

    def read_as(self, text):
        """For each token, the original token that makes up most of it."""
        return self.weights[self.ids(text)].toarray().argmax(1).tolist()

    def english(self, text):
        space = " " * self.original.is_byte_level
        return self.original.tokenizer.encode(space + text, add_special_tokens=False).ids


@pytest.fixture(scope="module", params=["bert", "distilbert", "roberta", "xlm-roberta"])
def original(request):
    own = cipher.tokenizer(request.param)
    ids = {role: getattr(own, f"{role}_token_id") for role in ROLES}
    return Vocabulary(Tokenizer.from_str(own.backend_tokenizer.to_str()), ids)


@pytest.mark.parametrize("words", [cipher.CIPHER, cipher.HAN, cipher.THAI])
def test_each_word_is_one_token_that_reads_as_its_translation(original, words):
    graft = Graft(original, cipher.pairs(200, words), [*words.items()])
    text = (" " if words is cipher.CIPHER else "").join(words.values())
    assert graft.read_as(text) == graft.english(" ".join(words))
    assert graft.weights.sum(1) == pytest.approx(1, abs=1e-4)


def test_names_numbers_and_special_tokens_keep_their_ids_and_rows(original):
    graft, text = Graft(original, cipher.pairs(100)), "Oslo telephone abc"
    assert graft.ids(text) == graft.english(text) == graft.read_as(text)
    assert graft.read_as("1984") == graft.english("1984")
    assert graft.vocabulary.special_ids == original.special_ids
    assert graft.vocabulary.template(2) == original.template(2)


def test_an_unseen_form_gets_its_stems_meaning(original):
    stems = {"house": "talonk", "river": "joenzk", "cat": "kissaq", "dog": "koiraw"}
    entries = [(word, stem + end) for word, stem in stems.items() for end in ("ssu", "lty", "imme")]
    entries.remove(("dog", "koirawssu"))
    graft = Graft(original, entries=entries)
    assert graft.read_as("koirawssu")[:1] == graft.english("dog")
    assert len(graft.ids("koirawssu")) == 2


def test_text_alone_finds_cognates_in_another_alphabet_too(original):
    for word in ("telefones", "телефон"):
        graft = Graft(original, text=[f"{word} {word} xyz"])
        assert graft.read_as(word) == graft.english("telephone")


def test_text_alone_leaves_other_words_as_the_encoder_cuts_them(original):
    text = " ".join(cipher.CIPHER.values())
    assert Graft(original, text=[text + " α"]).ids(" " + text) == Graft(
        original, text=["a"]
    ).english(text)


def test_a_full_table_keeps_the_commonest_words(original):
    pairs = [(word, new) for word, new in cipher.CIPHER.items()]
    graft = Graft(original, pairs + [("dog", cipher.CIPHER["dog"])] * 20, room=20)
    assert graft.vocabulary.size <= original.size + 20
    assert graft.read_as(cipher.CIPHER["dog"]) == graft.english("dog")


def test_swapped_sides_are_refused(original):
    right = cipher.pairs(50)
    with pytest.raises(UserError, match="sides of `parallel` seem to be swapped"):
        Graft(original, [pair[::-1] for pair in right])
    with pytest.raises(UserError, match="sides of `dictionary` seem to be swapped"):
        Graft(original, right, [entry[::-1] for entry in cipher.CIPHER.items()])


def test_a_mixed_row_is_as_far_from_the_mean_as_its_parts(original):
    weights = Graft(original, entries=[("cat", "zzxqq"), ("dog", "zzxqq")]).weights
    table = np.random.default_rng(0).normal(3, 1, (original.size, 8))
    lengths = np.linalg.norm(mixed_rows(weights, table) - table.mean(0), axis=1)
    assert (np.diff(weights.indptr) > 1).any()
    assert lengths == pytest.approx(weights @ np.linalg.norm(table - table.mean(0), axis=1))
