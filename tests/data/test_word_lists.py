from collections import Counter

import pytest

from lexgraft.data.readers.dictionary import read_dictionary
from lexgraft.errors import UserError

PAIRS = [("cat", "gato"), ("word", "palabra"), ("ice cream", "helado"), ("NA", "NA")]
LINES = "".join(f"{word}\t{other}\n" for word, other in PAIRS)


@pytest.mark.parametrize(
    ("content", "above"),
    [
        (LINES, 0),
        ("\ufeffcat gato\r\n\r\nword palabra\r\nice cream\t helado \t\r\nNA\tNA", 0),
        (LINES.replace("cat\tgato", '"cat"\t"gato"'), 0),
        (LINES.replace("\t", ", "), 0),
        ("English\tSpanish\n" + LINES, 1),
        ("Words of my own\n\n" + LINES, 1),
        ("My words\n\nWolof ; TRANSLATION\n" + LINES.replace("\t", ";"), 2),
        ("My words,\n,\nsrc,tgt\n" + LINES.replace("\t", ","), 2),
    ],
)
def test_a_word_list_as_people_save_it(stages, content, above):
    dropped = Counter()
    assert read_dictionary(stages.file("a.txt", content), dropped) == dict.fromkeys(PAIRS, 1)
    assert dropped.total() == above


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat gato\nice cream helado", r"a\.txt:2: .* found 3"),
        ("1\tcat\tgato\n", r"a\.txt:1: .* found 3"),
        (LINES + "dog\t\n", r"a\.txt:5: .* found 1"),
        ("cat\tgato\t3\ndog\tperro\n", r"a\.txt:2: .* a weight"),
        ("cat\tgato\t3\ndog\tperro\t-1.5\n", r"a\.txt:2: .* a weight"),
        ("cat\tgato\tnoun\n", r"a\.txt:1: .* found 3"),
        ("source\ttarget\n", "empty"),
        ("", "empty"),
        ("\tgato\t3\n\tperro\t2\n", "no translations"),
    ],
)
def test_an_unclear_word_list_is_refused(stages, content, message):
    with pytest.raises(UserError, match=message):
        read_dictionary(stages.file("a.txt", content), Counter())


@pytest.mark.parametrize("header", ["", "wort\tpalabra\tcount\n"])
@pytest.mark.parametrize("mark", ["\t", ",", " "])
def test_a_third_column_weighs_the_pairs(stages, header, mark):
    content = header + "cat\tgato\t12\ncat\tjack\t5e-1\ncat\tgato\t3\ndog\tgato\t0\n"
    listed = read_dictionary(stages.file("a.txt", content.replace("\t", mark)), Counter())
    assert listed == {("cat", "gato"): 15, ("cat", "jack"): 0.5}
