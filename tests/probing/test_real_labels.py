"""The labels of the public corpora, against other readings of the same files."""

import gzip
import os
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import conllu
import pytest

pytestmark = pytest.mark.real_data
EWT = "ud/UD_English-EWT/en_ewt-ud-dev.conllu"


@pytest.fixture
def data():
    return Path(os.environ["LEXGRAFT_DATA"])


@pytest.fixture
def read(read_task, data):
    def read(type, path, **settings):
        return read_task(type, {"test": str(data / path)}, **settings)[0]["test"]

    return read


def text(path):
    return (
        gzip.decompress(Path(f"{path}.gz").read_bytes()).decode()
        if not path.exists()
        else path.read_text()
    )


def sentences(path):
    return [
        [word for word in one if isinstance(word["id"], int)] for one in conllu.parse(text(path))
    ]


def labels(rows):
    return Counter(label for row in rows for label in row["labels"] if label)


def test_arcs_are_those_that_the_conllu_library_reads(read, data):
    words = [word for sentence in sentences(data / EWT) for word in sentence]
    assert labels(read("arcs", EWT)) == Counter(word["deprel"] for word in words if word["head"])
    enhanced = (name for w in words for name, head in w["deps"] if isinstance(head, int) and head)
    assert labels(read("arcs", EWT, graph="enhanced")) == Counter(enhanced)


def test_nearly_every_sentence_with_a_conj_arc_has_conjuncts(read, data):
    joined = [any(word["deprel"] == "conj" for word in one) for one in sentences(data / EWT)]
    counts = [row["labels"].count("B-CONJ") for row in read("conjuncts", EWT)]
    assert 1 not in counts
    assert not any(count and not has for count, has in zip(counts, joined, strict=True))
    assert sum(map(bool, counts)) > 0.95 * sum(joined)


def test_gum_trees_have_the_words_of_its_dependencies(read, data):
    trees = read("constituents", "gum/const/GUM_bio_byron.ptb", ancestor=0)
    parsed = sentences(data / "gum/dep/GUM_bio_byron.conllu")
    assert [row["words"] for row in trees] == [[word["form"] for word in one] for one in parsed]


def test_gum_pronouns_corefer_with_their_own_kind(read):
    rows = read("coreference", "gum/dep/GUM_bio_*.conllu")
    found = Counter(
        (*sorted([row["words"][first].lower(), row["words"][second].lower()]), label)
        for row in rows
        for first, second, label in zip(row["first"], row["second"], row["labels"], strict=True)
    )
    assert labels(rows)["yes"] == labels(rows)["no"]
    assert found["he", "his", "yes"] > 5 * max(1, found["he", "his", "no"])
    assert found["he", "she", "no"] > found["he", "she", "yes"]


def test_streusle_roles_are_those_of_its_lexical_tags(read, data):
    path = "streusle/v4.7.1/streusle.ud_dev.conllulex"
    # The last column repeats a word's analysis, as in `O-P-p.Time|p.Locus`.
    rows = (line.split("\t") for line in text(data / path).splitlines())
    alone = "\n".join(row[-1] for row in rows if row[10:11] == ["_"])
    tags = re.findall(r"-(p\.[\w-]+)", alone)
    assert labels(read("adpositions", path)) == Counter(tags)


def test_sdp_has_an_arc_for_every_filled_cell(read, data):
    path = "sdp-sample/dm/wsj.sdp"
    cells = (cell for line in text(data / path).splitlines() for cell in line.split("\t")[7:])
    assert labels(read("arcs", path, graph="sdp")) == Counter(c for c in cells if c != "_")


def test_negated_events_are_judged_not_to_have_happened(read, data):
    table = str(data / "uds-ih2/it-happened_eng_ud1.2_07092017.tsv")
    rows = read("factuality", "uds-ih2/en-ud-test.conllu", judgements=table)
    values = [
        (row["words"][at - 1] in ("not", "n't", "never"), value)
        for row in rows
        for at, value in enumerate(row["values"])
        if value is not None
    ]
    assert 0.98 * 2561 < len(values) <= 2561
    assert fmean(v for negated, v in values if negated) < 0
    assert fmean(v for negated, v in values if not negated) > 0.5
