"""Sentence ends and word boundaries."""

import pytest

from lexgraft.data.segmenting import split_paragraph
from lexgraft.data.word_splitting import WordSplitter


@pytest.mark.parametrize(
    "sentences",
    [
        ["ភ្លៀងធ្លាក់។", "ខ្ញុំទៅ៕"],
        ["မိုးရွာသည်။ ", "သွားမည်။"],
        ["ཆར་པ་བབས། ", "ང་འགྲོ།"],
        ["ውሻ፡መጣ።", "ማን፡ሄደ፧", "እኔ።"],
        ["ᱥᱟᱱᱛᱟᱲᱤ᱾ ", "ᱫᱟᱜ᱾"],
        ["წვიმს. ", "მივდივარ."],
        ["Βρέχει; ", "Ναι."],
        ["„Geh!“ ", "А. С. Пушкин ging; Er sah x.org/?Q=3.5 an."],
        ["３．５だ．", "「次」だ。"],
    ],
)
def test_sentences_end_in_any_script(sentences):
    assert split_paragraph("".join(sentences), 500, True) == [*map(str.strip, sentences)]


def test_a_long_sentence_is_cut_between_words_or_else_between_letters():
    assert split_paragraph("ውሻው፡መጣ፡ሄደ", 8, False) == ["ውሻው፡መጣ፡", "ሄደ"]
    assert split_paragraph("กินกิน", 4, False) == ["กิน", "กิน"]


def forms(splitter, text):
    return [form for _, _, form in splitter.split(text)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("м'яч, bo‘ladi", "м'яч , bo‘ladi"),
        ("Ali'in 3,5 col·lega", "Ali'in 3,5 col·lega"),
        ("ውሻ፡መጣ።", "ውሻ መጣ ።"),
        ("(https://a.org/b?c=1), x@y.org.", "( https://a.org/b?c=1 ) , x@y.org ."),
        ("猫がテレビ👩‍🔬", "猫 が テレビ 👩‍🔬"),
    ],
)
def test_without_training_data_words_follow_unicode(text, words):
    assert forms(WordSplitter(), text) == words.split()


def treebank(*tokens):
    """A token is a word, or a contraction and its words. `+` means no space after it."""
    lines, number = [], 1
    for token in tokens:
        misc = "SpaceAfter=No" if token.endswith("+") else "_"
        written, *words = token.rstrip("+").split()
        rows = [(f"{number}-{number + len(words) - 1}", written, misc)] if words else []
        for word in words or [written]:
            rows.append((number, word, "_" if words else misc))
            number += 1
        lines += [f"{at}\t{form}\t_\tX\t_\t_\t_\t_\t_\t{note}\n" for at, form, note in rows]
    return "".join(lines) + "\n"


def test_a_treebank_teaches_its_contractions_and_hyphens(stages):
    content = "".join(
        treebank(f"{verb}lo {verb} lo", "al a el", f"ex-{verb}+", ",", "solo", "Sr.", "fin+", ".")
        for verb in ("amar", "dejar", "mirar", "tomar")
    )
    splitter = WordSplitter.load(
        stages.task("tagging", {"dev": stages.write("a.conllu", content)}).folder
    )
    text = "Al buscarlo, Sr. Paz, solo pre-war."
    assert forms(splitter, text) == [
        "A",
        "el",
        "buscar",
        "lo",
        ",",
        "Sr.",
        "Paz",
        ",",
        "solo",
        "pre-war",
        ".",
    ]
    assert [text[start:end] for start, end, _ in splitter.split(text)[:2]] == ["A", "l"]


def test_a_column_file_teaches_its_clitics_but_a_test_set_nothing(stages):
    words = "I do n't , we ca n't , it is n't a well - kept , ill - made one ."
    file = stages.write("a.conll", "".join(f"{word}\tX\n" for word in words.split()))
    taught, untaught = (
        forms(WordSplitter.load(stages.task("tagging", {split: file}).folder), "Wasn’t red-hot.")
        for split in ("dev", "test")
    )
    assert taught == ["Was", "n’t", "red", "-", "hot", "."]
    assert untaught[0] == "Wasn’t"
