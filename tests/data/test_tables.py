"""Tables as spreadsheets and data frames write them."""

import gzip

import pytest

from lexgraft.errors import UserError

REVIEWS = "text,label,weight\nfine,1,0.5\npoor,0,0.25\ngood,1,2\n"


@pytest.mark.parametrize("last", ["Total,2,2.75", ",,\nGrand Total,3,\n,,", "SUM:,2.0,"])
def test_a_row_of_totals_is_dropped_and_counted(stages, last):
    read = stages.task("classification", {"test": stages.write("a.csv", REVIEWS + last)})
    assert read.column("test") == ["fine", "poor", "good"]
    assert read.facts["dropped"] == {"rows of totals": 1}


@pytest.mark.parametrize("last", ["Total,1,", "Total,2,\nbad,0,1", "great,2,2.75"])
def test_a_row_that_only_resembles_totals_is_kept(stages, last):
    rows = stages.test_rows("classification", "a.csv", REVIEWS + last)
    assert [row["text"] for row in rows[3:]] == [line.split(",")[0] for line in last.split()]


def test_totals_are_no_word(stages):
    (row,) = stages.test_rows("tagging", "a.tsv", "word\ttag\na\tX\nb\tY\nTotal\t2\n")
    assert row["words"] == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.csv", "Sentence #,Word,Tag\nSentence: 1,Ana,N\n,ran,V\nSentence: 2,Go,V\n"),
        ("a.tsv", "words\tlabels\tsentence_id\nAna\tN\t0\nran\tV\t0\nGo\tV\t1\n"),
        ("a.tsv", "sent_id\tword\ttag\n7\tAna\tN\n7\tran\tV\n\n# a note\n7\tGo\tV\n"),
    ],
)
def test_an_id_parts_sentences(stages, name, table):
    rows = stages.test_rows("tagging", name, table)
    assert [row["words"] for row in rows] == [["Ana", "ran"], ["Go"]]


@pytest.mark.parametrize("row", ["Ana ran\tB-PER O\n", "['Ana', 'ran']\t[1, 0]\n"])
def test_a_sentence_in_each_row_is_not_read_as_a_word(stages, row):
    with pytest.raises(UserError, match=r"a\.tsv:2: each row holds a whole sentence.*`lines"):
        stages.test_rows("tagging", "a.tsv", "tokens\ttags\n" + row * 3)


def test_a_packed_file_under_another_name_is_told_the_suffixes(stages):
    with pytest.raises(UserError, match=r"a\.tsv:1: .*packed.*\.gz"):
        stages.test_rows("tagging", "a.tsv", gzip.compress(b"a\tX\n", mtime=0))
