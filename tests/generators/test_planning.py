import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from generators.helpers import read_ids, write_treebank
from lexgraft.errors import UserError
from lexgraft.planning.corpora import Corpora
from lexgraft.planning.loading import parse_study
from lexgraft.planning.plan import Plan
from running import run_plan

SMALL = {"sentences": 100, "dev_sentences": 10, "test_sentences": 10}
SISTERS = {"alpha": {"generator": "grammar"}, "beta": {"generator": "grammar", "seed": 1}}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def corpora_of(languages, **tasks):
    return Corpora(parse_study({"study": "a", "languages": languages, "tasks": tasks}), Plan())


def digest(languages, name="a"):
    [node] = corpora_of(languages).text(name, "key")
    return node.job.digest


def test_names_and_the_tokenizer_stay_out_of_the_hash():
    flat = {"generator": "flat"}
    first = digest({"a": flat | {"lengths": "b"}, "b": flat})
    renamed = {"c": flat | {"lengths": "d", "tokenizer": {"type": "bpe"}}, "d": flat}
    assert digest(renamed, "c") == first
    assert digest({"a": flat | {"lengths": "b"}, "b": flat | {"lengths": 8}}) != first


def test_the_code_of_a_custom_generator_is_in_the_hash(tmp_path):
    def with_code(code):
        (tmp_path / "my.py").write_text(code)
        settings = {"generator": "custom", "file": "my.py", "function": "f", "vocab_size": 9}
        return digest({"a": settings})

    assert with_code("x = 1") != with_code("x = 22") != with_code("x = 1")


def test_a_language_follows_the_lengths_and_frequencies_of_a_text(tmp_path):
    lines = [f"the w{i} of" if i % 2 else f"the the the w{i} the" for i in range(40)]
    for split, part in {"train": lines, "dev": ["a b"], "test": ["c d"]}.items():
        (tmp_path / f"{split}.txt").write_text("\n".join(part))
    text = {split: f"{split}.txt" for split in ("train", "dev", "test")}
    following = {"generator": "unigram", "frequencies": "en", "lengths": "en", "vocab_size": 2}
    corpora = corpora_of(
        {"en": {"text": text, "tokenizer": {"type": "word"}}, "a": following | SMALL}
    )
    [node] = corpora.ids("a", "key")
    rows = read_ids(run_plan(corpora.plan, "store").locate(node.job.id))
    assert {len(row) for row in rows} == {3, 5}
    assert sum(row.count(5) for row in rows) / sum(map(len, rows)) == pytest.approx(5 / 6, abs=0.06)


def test_a_follower_has_a_job_for_each_variant_and_shares_their_sweeps():
    leader = {"generator": "zipf", "sweep": {"vocab_size": [10, 20], "lengths": [4, 8]}}
    follower = {"generator": "flat", "lengths": "b", "sweep": {"vocab_size": [10, 20]}}
    nodes = corpora_of({"a": follower, "b": leader}).ids("a", "key")
    assert len({node.job.digest for node in nodes}) == len(nodes) == 4
    for node in nodes:
        followed = node.job.inputs["lengths"].settings["language"]
        assert node.labels.swept["corpus.lengths"] == followed["lengths"]
        assert node.labels.swept["corpus.vocab_size"] == followed["vocab_size"]


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ({"lengths": "a"}, {}, "languages.a.lengths: these follow each other in a circle: a -> a"),
        ({"lengths": "b"}, {"distribution": "unigram", "frequencies": "a"}, "a -> b -> a"),
        ({"lengths": "c"}, {}, "languages.a.lengths: nothing defines `c`"),
        ({"lengths": 0}, {}, "languages.a.lengths: must be at least 1"),
        ({"lengths": True}, {}, "languages.a.lengths: expected a whole number"),
        ({"lengths": {"min": 9, "max": 3}}, {}, "languages.a.lengths: min (9) is above max (3)"),
        ({"vocab_size": 7}, {}, "languages.a: distinct pairs need an even `vocab_size`"),
        ({"distribution": "uniform", "zipf_offset": 2}, {}, "`zipf_offset` applies to zipf"),
        ({"distribution": "unigram"}, {}, "need `frequencies`"),
        ({"open_probability": 0.3}, {}, "languages.a.open_probability: unknown key"),
        ({"generator": "nested"}, {}, "Did you mean `nesting`?"),
        ({"generator": "grammar", "vocab_size": 90}, {}, "at least 150"),
        ({"generator": "grammar", "topics": 5}, {"generator": "grammar"}, "both of family 0"),
        (
            {"lengths": "b", "sweep": {"seed": [0, 1]}},
            {"sweep": {"seed": [1, 2]}},
            "must have the same values",
        ),
    ],
)
def test_bad_settings_are_refused_before_any_job(a, b, message):
    languages = {"a": {"generator": "flat"} | a, "b": {"generator": "flat"} | b}
    with pytest.raises(UserError, match=re.escape(message)):
        corpora_of(languages).ids("a", "key")


def test_a_treebank_without_arcs_is_refused(tmp_path):
    treebank = write_treebank(tmp_path / "bare.conllu", ["_", "_"])
    corpora = corpora_of({"a": {"generator": "crossing", "treebank": treebank}})
    corpora.ids("a", "key")
    with pytest.raises(UserError, match=r"bare\.conllu: `treebank` needs dependency arcs"):
        run_plan(corpora.plan, "store")


@pytest.mark.parametrize(
    ("task", "columns"),
    [
        ({"type": "tagging", "label": "upos"}, {"words": list, "labels": list}),
        ({"type": "parsing"}, {"words": list, "heads": list, "relations": list}),
        ({"type": "classification"}, {"text": str, "text_pair": type(None), "label": str}),
        ({"type": "retrieval"}, {"text": str}),
        ({"type": "minimal_pairs"}, {"good": str, "bad": str, "kind": str}),
    ],
)
def test_task_data_has_the_columns_of_its_type(task, columns):
    data = {name: {"generated": {"test": 7}} for name in SISTERS}
    corpora = corpora_of(SISTERS, t=task | {"data": data})
    [node] = corpora.task("t", "beta", "key")
    table = pq.read_table(run_plan(corpora.plan, "store").locate(node.job.id) / "test.parquet")
    assert len(table) == 7
    assert {name: type(value) for name, value in table.to_pylist()[0].items()} == columns
    assert pa.null() not in table.schema.types


def test_the_size_of_the_corpus_does_not_change_task_data():
    def task_digest(**settings):
        task = {"type": "parsing", "data": {"a": "generated"}}
        corpora = corpora_of({"a": {"generator": "grammar", **settings}}, t=task)
        return corpora.task("t", "a", "key")[0].job.digest

    assert task_digest() == task_digest(**SMALL) != task_digest(verb="final")


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"type": "tagging", "label": "xpos"}, "tasks.t.label: a grammar has no label `xpos`"),
        ({"type": "qa"}, "tasks.t"),
        ({"type": "retrieval"}, "`alpha` and `other` are not sisters"),
    ],
)
def test_tasks_that_a_grammar_cannot_serve_are_refused(task, message):
    languages = SISTERS | {"other": {"generator": "grammar", "family": 1}}
    with pytest.raises(UserError, match=re.escape(message)):
        corpora = corpora_of(languages, t=task | {"data": dict.fromkeys(languages, "generated")})
        for language in languages:
            corpora.task("t", language, "key")
