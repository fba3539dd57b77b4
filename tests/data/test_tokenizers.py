import random
from collections import Counter

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from lexgraft.config.tokenizers import TokenizerSettings
from lexgraft.data.token_ids import read_counts
from lexgraft.data.tokenizer_training import train_tokenizer
from lexgraft.data.tokenizers import load_tokenizer, word_tokenizer
from lexgraft.errors import UserError
from lexgraft.spec.tokenizers import FIRST_WORD_ID, SPECIAL_IDS, SPECIAL_TOKENS

SUBWORDS = ["bpe", "wordpiece", "unigram"]
UNKNOWN = SPECIAL_IDS["unk"]


def corpus(lines=300):
    rng = random.Random(0)
    words = ["".join(rng.choices("solyaenrñé", k=rng.randint(1, 7))) for _ in range(200)]
    text = [" ".join(rng.choices(words, k=8)).capitalize() + ", sol." for _ in range(lines)]
    return [*text, "Él vio 東京に行く がか हिंदी (y) [MASK]"]


def train(**settings):
    return train_tokenizer([corpus()], TokenizerSettings(**settings))


def pieces(tokenizer, text):
    split = isinstance(text, list)
    return tokenizer.encode(text, is_pretokenized=split, add_special_tokens=False).tokens


@pytest.mark.parametrize("kind", [*SUBWORDS, "word"])
def test_special_tokens_come_first_and_the_table_is_what_training_yields(kind):
    tokenizer = train(type=kind, vocab_size=8000)
    assert {role: tokenizer.token_to_id(t) for role, t in SPECIAL_TOKENS.items()} == SPECIAL_IDS
    assert sorted(tokenizer.get_vocab().values()) == list(range(tokenizer.get_vocab_size()))
    assert 100 < tokenizer.get_vocab_size() < 2000
    pair = tokenizer.encode("sol.", "sol.")
    assert (pair.tokens[0], pair.tokens[-1], pair.type_ids[-1]) == ("[CLS]", "[SEP]", 1)


@pytest.mark.parametrize("kind", [*SUBWORDS, "word"])
@pytest.mark.parametrize("size", [16, 60])
def test_the_table_stays_within_its_size_even_below_the_alphabet(kind, size):
    assert train(type=kind, vocab_size=size).get_vocab_size() <= size


@pytest.mark.parametrize("kind", SUBWORDS)
def test_split_words_get_the_pieces_of_running_text(kind):
    tokenizer = train(type=kind, vocab_size=200)
    words = ["sol", "y", "sol", ",", "(", "Él", ")", "東京", "に", "行く", "."]
    assert pieces(tokenizer, words) == pieces(tokenizer, "sol y sol, (Él) 東京に行く.")
    assert "[UNK]" not in pieces(tokenizer, words)


@pytest.mark.parametrize("kind", SUBWORDS)
def test_unseen_and_long_runs_are_not_one_unknown_token(kind):
    tokenizer = train(type=kind, vocab_size=200)
    assert tokenizer.encode("猫犬鳥ラーメン").ids.count(UNKNOWN) == 7
    assert "[UNK]" not in pieces(tokenizer, "sol" * 400)


@pytest.mark.parametrize("kind", ["bpe", "wordpiece"])
def test_training_gives_the_same_file_every_time(kind):
    assert len({train(type=kind, vocab_size=300).to_str() for _ in range(5)}) == 1


def test_the_first_merge_is_the_commonest_pair():
    settings = TokenizerSettings(vocab_size=16)
    tokenizer = train_tokenizer([["ab"] * 9 + ["cd"] * 5 + ["ef"] * 2 + ["fa"]], settings)
    assert pieces(tokenizer, "ab cd") == ["ab", "c", "##d"]


def test_case_and_accents_are_kept_unless_the_config_says_otherwise():
    def spelt(**settings):
        return "".join(pieces(train(**settings), "E\u0301l が हिंदी")).replace("##", "")

    assert spelt() == "Élがहिंदी"
    assert spelt(lowercase=True) == "élがहिंदी"
    assert spelt(strip_accents=True) == "Elがहिंदी"


@pytest.mark.parametrize("kind", [*SUBWORDS, "word"])
def test_special_tokens_in_text_stay_text(kind, tmp_path):
    train(type=kind).save(str(tmp_path / "tokenizer.json"))
    ids = load_tokenizer(tmp_path).encode("y [MASK]", add_special_tokens=False).ids
    assert min(ids) >= FIRST_WORD_ID


def test_transformers_reads_the_same_ids():
    from transformers import PreTrainedTokenizerFast

    for kind in [*SUBWORDS, "word"]:
        tokenizer = train(type=kind)
        roles = {f"{role}_token": token for role, token in SPECIAL_TOKENS.items()}
        wrapped = PreTrainedTokenizerFast(tokenizer_object=tokenizer, **roles)
        assert wrapped("Él vio 東京, sol.").input_ids == tokenizer.encode("Él vio 東京, sol.").ids
        assert (len(wrapped), wrapped.pad_token_id) == (tokenizer.get_vocab_size(), 1)


def test_given_words_are_numbered_in_order_and_split_on_whitespace_only():
    ids = word_tokenizer(["u.s.", "<unk>"]).encode("<unk>\tu.s. u", add_special_tokens=False).ids
    assert ids == [FIRST_WORD_ID + 1, FIRST_WORD_ID, UNKNOWN]


def test_a_word_tokenizer_can_split_punctuation():
    assert pieces(train(type="word", split_punctuation=True), "sol.") == ["sol", "."]


def test_a_word_tokenizer_refuses_unsegmented_text():
    settings = TokenizerSettings(type="word")
    with pytest.raises(UserError, match="no spaces"):
        train_tokenizer(
            [["吾輩は猫である。名前はまだ無い。どこで生れたかとんと見当がつかぬ"]], settings
        )
    assert pieces(train_tokenizer([["吾輩 は 猫"]], settings), "吾輩 は") == ["吾輩", "は"]


def test_penn_treebank_convention(stages):
    words = ["<unk>", *(f"w{number}" for number in range(9_998))]
    lines = [" ".join(words[start : start + 200]) for start in range(0, len(words), 200)]
    parts = {"train": lines, "dev": [lines[0]], "test": [lines[1], lines[1], "<unk> né"]}
    files = {k: stages.write(f"{k}.txt", "".join(f" {x} \n" for x in v)) for k, v in parts.items()}
    text = stages.text(files, keep_copies=True)
    ids = stages.ids(text, type="word")
    assert {split: text.column(split) for split in parts} == parts
    assert ids.facts["vocab_size"] == FIRST_WORD_ID + 9_999
    size = len("".join(f"{line}\n" for line in parts["test"]).encode())
    assert ids.facts["splits"]["test"] == {
        "sentences": 3,
        "tokens": 402,
        "unknown": 1,
        "bytes": size,
    }
    assert [*text.facts["kept_copies"].values()] == [2]


def test_the_tokenizer_never_sees_held_out_text(stages):
    text = stages.text(stages.write("a.txt", "\n".join(f"only{n}" for n in range(100))))
    splits = stages.ids(text, type="word").facts["splits"]
    assert splits["train"]["unknown"] == 0
    assert splits["test"]["unknown"] == splits["test"]["tokens"] > 0


def test_ids_under_a_foreign_tokenizer_with_padding_truncation_and_other_specials(stages):
    table = [("<s>", 0.0), ("<pad>", 0.0), ("a", -1.0), ("b", -1.0), ("</s>", 0.0), ("<unk>", 0.0)]
    foreign = Tokenizer(models.Unigram(table, unk_id=5))
    foreign.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    foreign.add_special_tokens(["<s>", "<pad>", "</s>", "<unk>"])
    foreign.post_processor = processors.RobertaProcessing(("</s>", 4), ("<s>", 0))
    foreign.enable_truncation(3)
    foreign.enable_padding(pad_id=1, length=9)
    foreign.save(str(stages.folder / "tokenizer.json"))
    file = stages.write("a.txt", "a b b b a\nb </s> z")
    text = stages.text({"train": file, "dev": file, "test": file}, keep_copies=True)
    ids = stages.run("ids", {}, text=text, tokenizer=stages)
    assert ids.column("train", "ids") == [[2, 3, 3, 3, 2], [3, 5, 5]]
    assert ids.facts["splits"]["train"]["unknown"] == 2
    assert +Counter(dict(enumerate(read_counts(ids.folder)))) == {2: 2, 3: 4, 5: 2}
