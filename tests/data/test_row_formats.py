"""Tables, JSON and Parquet, for the tasks with an example in each row."""

import csv
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lexgraft.errors import UserError

PAIRS = {"columns": {"text": "a", "text_pair": "b"}}


def as_table(rows, rng, delimiter):
    stream = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\r\n"])
    writer = csv.writer(stream, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerows(rng.choice([[], [["My data"], []], [["My data", "", ""]]]))
    writer.writerow([rng.choice([name, f"{name.upper()} "]) for name in rows[0]])
    for row in rows:
        writer.writerows([row.values(), *rng.choice([[], [[]], [["", " ", ""]]])])
    return rng.choice(["", "\ufeff"]) + stream.getvalue().rstrip("\r\n")


def as_parquet(table):
    stream = io.BytesIO()
    pq.write_table(table, stream)
    return stream.getvalue()


WRITERS = {
    "a.csv": lambda rows, rng: as_table(rows, rng, rng.choice(",;")),
    "a.tsv": lambda rows, rng: as_table(rows, rng, "\t"),
    "a.jsonl": lambda rows, rng: "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)),
    "b.json": lambda rows, rng: "\n".join(map(json.dumps, rows)),
    "a.json": lambda rows, rng: json.dumps(rows, indent=rng.choice([None, 1])),
    "a.parquet": lambda rows, rng: as_parquet(pa.Table.from_pylist(rows)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_random_rows_survive_each_format(stages, name):
    rng = random.Random(0)
    bits = ["NA", "null", '"', '""', ",", ";", " x ", "\nz", "猫", "=1+1", "\\", "007", "#", "é"]

    def text():
        return "".join(rng.choices(bits, k=rng.randint(1, 5)))

    for _ in range(25):
        rows = [
            {"text": text(), "text_pair": text(), "label": rng.choice(["NA", "no", "0"])}
            for _ in range(rng.randint(1, 8))
        ]
        expected = [{key: " ".join(value.split()) for key, value in row.items()} for row in rows]
        assert stages.test_rows("classification", name, WRITERS[name](rows, rng)) == expected


@pytest.mark.parametrize("last", ["five", 'five"'])
def test_an_unclosed_quote_swallows_no_tsv_row(stages, last):
    content = f'a\tb\tlabel\n"One\ttwo\t1\nthree\tfour\t0\n{last}\tsix\t1\n'
    rows = stages.test_rows("classification", "a.tsv", content, **PAIRS)
    assert [row["text"] for row in rows] == ['"One', "three", last]


def test_blank_sentences_and_missing_labels_are_dropped_and_counted(stages):
    content = "a\tb\tlabel\n\t \t1\nNA\tNA\t0\nx\ty\t-\nx\ty\t\na\tb\tlabel\nx\tz\t1.0\n"
    artifact = stages.task("classification", {"test": stages.write("a.tsv", content)}, **PAIRS)
    assert [[*row.values()] for row in artifact.rows("test")] == [
        ["NA", "NA", "0"],
        ["x", "z", "1"],
    ]
    assert artifact.facts["dropped"] == {
        "rows with an empty text": 1,
        "rows with no label": 2,
        "repeated headers": 1,
    }


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("one,x\ntwo,y\n", {}, r"a\.csv:1: no column 'text'.*no header row"),
        ("txt,label\none,x\n", {}, "Did you mean 'txt'"),
        ("one,x\n", {"columns": {"text": 1, "label": 2}}, "whether the first row is a header"),
        ("text,label\none,x\none, two,y\n", {}, r"a\.csv:3: 3 cells"),
        ('text,label\none,x\n"two,y\nthree,z\n', {}, r"a\.csv:3: a quoted cell"),
        ("text,Text,label\na,b,c\n", {}, r"a\.csv:1: two columns"),
        ("text,label\na,b\n", {"where": {"genre": "x"}}, "no column 'genre'"),
        ("\n", {}, "empty"),
    ],
)
def test_ambiguous_tables_are_refused(stages, content, settings, message):
    with pytest.raises(UserError, match=message):
        stages.test_rows("classification", "a.csv", content, **settings)


def test_a_table_with_no_header_keeps_its_first_row(stages):
    by_number = {"header": False, "columns": {"text": 2, "label": 1}}
    for settings in (by_number, {"header": ["label", "text"]}):
        rows = stages.test_rows("classification", "a.csv", 'x, "one, two"\ny, three\n', **settings)
        assert [(row["label"], row["text"]) for row in rows] == [("x", "one, two"), ("y", "three")]


def test_rows_are_filtered_by_a_column(stages):
    content = "text,label,year\na,x,2019\nb,x,2020\nc,x,1999\n"
    rows = stages.test_rows("classification", "a.csv", content, where={"year": [1999, "*19"]})
    assert [row["text"] for row in rows] == ["a", "c"]


def labelled(stages, name, *labels):
    rows = "".join(f"{name} {number}\t{label}\n" for number, label in enumerate(labels))
    return stages.write(f"{name}.tsv", "text\tlabel\n" + rows)


def test_a_label_spelt_two_ways_is_refused_until_it_is_mapped(stages):
    train = labelled(stages, "train", *["entailment", "neutral", "contradictory"] * 4)
    splits = {"train": train, "test": labelled(stages, "test", "Neutral ", "-", "contradiction")}
    with pytest.raises(UserError, match=r"test\.tsv:4: the label 'contradiction' is not among"):
        stages.task("classification", splits)
    artifact = stages.task("classification", splits, label_map={"contradictory": "contradiction"})
    assert set(artifact.column("train", "label")) == {"contradiction", "entailment", "neutral"}
    assert artifact.column("test", "label") == ["neutral", "contradiction"]
    assert artifact.facts["dropped"] == {"rows with no label": 1}


def test_a_stray_label_becomes_a_class_only_when_it_is_declared(stages):
    splits = {"train": labelled(stages, "train", *["yes", "no"] * 20, "#N/A", "yes.")}
    with pytest.raises(UserError, match=r"train\.tsv:42: the label '#N/A' stands in only 1 of 42"):
        stages.task("classification", splits)
    mended = stages.task("classification", splits, label_map={"#N/A": None, "yes.": "yes"})
    assert {*mended.column("train", "label")} == {"yes", "no"}
    declared = stages.task("classification", splits, labels=["yes", "no", "yes.", "#N/A"])
    assert mended.facts["warnings"] == declared.facts["warnings"] == []


@pytest.mark.parametrize("sizes", [(40, 2), (40, 20, 5, 2)])
def test_a_rare_class_of_two_or_of_a_long_tail_is_kept_and_named(stages, sizes):
    labels = [f"class{size}" for size in sizes for _ in range(size)]
    artifact = stages.task("classification", {"train": labelled(stages, "train", *labels)})
    assert artifact.facts["warnings"][0].endswith("3 rows or fewer: class2.")


def test_other_languages_follow_the_training_languages_labels(stages):
    english = stages.task(
        "classification", {"train": labelled(stages, "en", *["Sport", "Art"] * 5)}
    )
    spanish = {"test": labelled(stages, "es", "SPORT", "SPORT", " art")}
    found = stages.task("classification", spanish, english).column("test", "label")
    assert found == ["Sport", "Sport", "Art"]
    german = {"test": labelled(stages, "de", "Kunst")}
    with pytest.raises(UserError, match=r"de\.tsv:2: the label 'Kunst'"):
        stages.task("classification", german, english)
    paired = {"test": stages.write("fr.csv", "text,text_pair,label\na,b,Art")}
    with pytest.raises(UserError, match=r"fr\.csv:2: only some"):
        stages.task("classification", paired, english)


def test_declared_labels_fix_the_spelling_and_may_differ_in_case(stages):
    splits = {"test": labelled(stages, "a", "a", "A", "YES", "-")}
    artifact = stages.task("classification", splits, labels=["a", "A", "yes", "-"])
    assert artifact.column("test", "label") == ["a", "A", "yes", "-"]


def test_equal_texts_stay_in_one_split(stages):
    rows = "".join(f"t{number % 50},x\n" for number in range(200))
    artifact = stages.task("classification", {"all": stages.write("a.csv", "text,label\n" + rows)})
    texts = [artifact.column(split) for split in ("train", "dev", "test")]
    assert [(len(part), len(set(part))) for part in texts] == [(160, 40), (20, 5), (20, 5)]


def test_hub_parquet_files_carry_the_names_of_their_classes(stages):
    notes = {"info": {"features": {"label": {"_type": "ClassLabel", "names": ["bad", "good"]}}}}
    table = pa.table({"text": ["a", "b", "c"], "label": [1, -1, 0]})
    content = as_parquet(table.replace_schema_metadata({"huggingface": json.dumps(notes)}))
    rows = stages.test_rows("classification", "a.parquet", content)
    assert [(row["text"], row["label"]) for row in rows] == [("a", "good"), ("c", "bad")]


def test_labels_in_a_file_of_their_own(stages):
    def read(labels):
        part = {
            "files": stages.write("a.tsv", "a\tb\nc\td\ne\tf\n"),
            "header": ["text", "text_pair"],
        }
        part["lines"] = {"label": stages.write("labels.txt", labels)}
        rows = stages.task("classification", {"test": part}).rows("test")
        return "".join(row["text"] + row["label"] for row in rows)

    assert read("1\n2\n3\n\n") == read("1\n\n2\n\n3") == "a1c2e3"
    assert read("1\n\n3\n") == "a1e3"
    with pytest.raises(UserError, match=r"a\.tsv:3 is row 3; .*labels\.txt:2 is row 2"):
        read("1\n2\n")


def test_contexts_are_left_as_they_are_and_answers_are_checked(stages):
    context = "\ufeff他… went\r\n\ufeffto  上海."
    answers = [[("上海", context.index("上海"))], [("went", 0)], []]
    questions = [
        {"id": n, "question": "Where?", "answers": [{"text": t, "answer_start": s} for t, s in a]}
        for n, a in enumerate(answers)
    ]
    squad = {"data": [{"paragraphs": [{"context": context, "qas": questions}]}]}
    file = stages.write("a.json", "\ufeff" + json.dumps(squad, ensure_ascii=False, indent=1))
    artifact = stages.task("qa", {"test": file})
    expected = {"id": "0", "question": "Where?", "context": context, "answers": ["上海"]}
    assert artifact.rows("test") == [expected | {"starts": [15]}]
    assert artifact.facts["dropped"] == {
        "questions whose answer is not at its offset": 1,
        "questions with no answer": 1,
    }
    table = f'id,question,context,answer,answer_start\r\n0,Where?,"{context}",上海,15\r\n'
    assert stages.test_rows("qa", "a.csv", table) == artifact.rows("test")


def test_questions_in_line_aligned_files_with_word_spans(stages):
    contents = {
        "question": "Who ?\nWhat ?",
        "context": "Ann saw Ann Lee .\nA cat .",
        "answer": "Ann Lee\ndog",
        "span": "2 3\n1 1",
    }
    lines = {role: stages.write(role, content) for role, content in contents.items()}
    (row,) = stages.task("qa", {"test": {"lines": lines}}).rows("test")
    assert (row["answers"], row["starts"], row["id"]) == (["Ann Lee"], [8], "test-1")


def test_parallel_rows_stay_parallel_through_gaps_repeats_and_splitting(stages):
    texts = {name: [f"{name}{number}" for number in range(40)] for name in "ab"}
    texts["a"][3], texts["b"][7], texts["b"][9] = "", "", "b8"
    files = {name: {"all": stages.write(f"{name}.txt", "\n".join(texts[name]))} for name in "ab"}
    a = stages.task("retrieval", files["a"], others={"yy": files["b"]})
    b = stages.task("retrieval", files["b"], others={"yy": files["a"]})
    for split in ("train", "dev", "test"):
        assert [text[1:] for text in a.column(split)] == [text[1:] for text in b.column(split)]
    assert sum(size["rows"] for size in a.facts["splits"].values()) == 37
    assert sum(a.facts["dropped"].values()) == 3


def test_minimal_pairs(stages):
    content = '{"sentence_good": "Cats run.", "sentence_bad": "Cats runs.", "UID": "number"}'
    assert stages.test_rows("minimal_pairs", "a.jsonl", content, columns={"kind": "UID"}) == [
        {"good": "Cats run.", "bad": "Cats runs.", "kind": "number"}
    ]


def test_offsets_that_count_bytes_are_refused(stages):
    rows = "Where?,Él vive en Lima,Lima,12\n" * 4 + "Who?,Él vive,Él,0\n"
    with pytest.raises(UserError, match=r"a\.csv: 4 answers are not at their offsets"):
        stages.test_rows("qa", "a.csv", "question,context,answer,start\n" + rows)


def test_decomposed_accents_give_the_same_rows(stages):
    rows = stages.test_rows("classification", "a.csv", "text,label\nnin\u0303o,si\u0301\nniño,sí")
    assert rows == [{"text": "niño", "text_pair": None, "label": "sí"}] * 2


def test_a_blank_line_keeps_its_place_in_line_aligned_files(stages):
    def read(own, other):
        others = {"yy": {"test": stages.write("b.txt", other)}}
        return stages.task("retrieval", {"test": stages.write("a.txt", own)}, others=others)

    artifact = read("a\n\nc\nd\n", "A\nB\nC\n\n")
    assert artifact.column("test") == ["a", "c"]
    assert sum(artifact.facts["dropped"].values()) == 2
    with pytest.raises(UserError, match="same number of rows"):
        read("a\n\nc\nd\n", "A\nB\nC\n")
