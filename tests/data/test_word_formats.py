"""CoNLL-U and CoNLL columns."""

import random

import conllu
import pytest

from lexgraft.data.readers.conllu import read_conllu
from lexgraft.errors import UserError


def word(number, form, head="_", upos="X", xpos="_", feats="_", relation="dep", misc="_"):
    return f"{number}\t{form}\t_\t{upos}\t{xpos}\t{feats}\t{head}\t{relation}\t_\t{misc}\n"


def test_ranges_and_empty_nodes_are_not_words(stages):
    rows = [word("1-2", "del"), word(1, "de", 3), word(2, "el", 3, relation="det:art")]
    rows += [word(3, "mar", 0, misc="SpaceAfter=No"), word("3.1", "es"), word(4, ".", 3)]
    assert stages.test_rows("parsing", "a.conllu", "".join(rows)) == [
        {
            "words": ["de", "el", "mar", "."],
            "heads": [3, 3, 0, 3],
            "relations": ["dep", "det", "dep", "dep"],
        }
    ]
    kept = stages.test_rows("parsing", "a.conllu", "".join(rows), subtypes=True)
    assert kept[0]["relations"][1] == "det:art"
    assert next(read_conllu(stages.file("a.conllu", "".join(rows)))).text == "del mar."


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2 b _ X _ _ 1 dep _ _\n", "10 columns"),
        (word(3, "b", 1), "expected word 2"),
        (word(2, "b", 7), "the head '7'"),
        (word(2, "", 1), "the word is empty"),
    ],
)
def test_a_malformed_row_names_its_file_and_line(stages, row, cause):
    with pytest.raises(UserError, match=rf"a\.conllu:3: .*{cause}"):
        list(read_conllu(stages.file("a.conllu", "# c\n" + word(1, "a", 0) + row)))


def test_random_treebanks_agree_with_the_conllu_library_however_they_are_saved(stages):
    rng = random.Random(0)
    forms = ["12 500", "#", "_", '"', "猫", "a\u2028b", "NA"]
    blocks = [
        f"# sent_id = s{index}\n"
        + "".join(
            word(n + 1, rng.choice(forms), rng.randint(0, n)) for n in range(rng.randint(1, 6))
        )
        for index in range(40)
    ]
    clean = "\n".join(blocks) + "\n"
    expected = [
        (tree.metadata["sent_id"], [t["form"] for t in tree], [t["head"] for t in tree])
        for tree in conllu.parse(clean)
    ]
    messy = ("\ufeff" + " \n\n\ufeff".join(blocks)).replace("\n", "\r\n").rstrip()
    for content in (clean, messy):
        sentences = read_conllu(stages.file("a.conllu", content))
        assert [(s.comments["sent_id"], s.words, s.heads) for s in sentences] == expected


def test_any_column_or_feature_can_be_the_label(stages):
    text = word(1, "a", xpos="PD", feats="Case=Nom|Number=Sing") + word(2, "b", upos="_", xpos="Pd")

    def labels(**settings):
        return stages.test_rows("tagging", "a.conllu", text, **settings)[0]["labels"]

    assert labels() == ["X", None]
    assert labels(label="XPOS") == ["PD", "Pd"]
    assert labels(label="feats.Number") == ["Sing", None]
    with pytest.raises(UserError, match="'pos' is neither"):
        labels(label="pos")
    with pytest.raises(UserError, match="no word in this data has a label"):
        labels(label="misc.NER")


def treebank(documents=20):
    return "".join(
        (f"# newdoc id = d{d}\n# meta::genre = {['news', 'blog'][d % 2]}\n" if s == 0 else "")
        + f"{word(1, f'd{d}')}{word(2, f's{s}')}\n"
        for d in range(documents)
        for s in range(5)
    )


def documents(artifact, split):
    return [words[0] for words in artifact.column(split, "words")]


def test_a_documents_comment_filters_and_labels_all_its_sentences(stages):
    file = stages.write("a.conllu", treebank(4))
    news = stages.task("tagging", {"test": file, "where": {"meta::genre": "News"}})
    assert documents(news, "test") == ["d0"] * 5 + ["d2"] * 5
    assert news.facts["dropped"] == {"rows left out by `where`": 10}
    genres = stages.task("classification", {"test": file}, label="meta::genre")
    assert genres.column("test", "label") == (["news"] * 5 + ["blog"] * 5) * 2
    with pytest.raises(UserError, match="no usable row"):
        stages.task("tagging", {"test": file, "where": {"genre": "news"}})


def test_one_part_is_divided_by_document_and_by_seed(stages):
    file = stages.write("a.conllu", treebank())

    def divide(seed):
        artifact = stages.task("tagging", {"all": file, "split": {"test": 0.2, "seed": seed}})
        return [documents(artifact, split) for split in ("train", "dev", "test")]

    assert [len(rows) for rows in divide(0)] == [70, 10, 20]
    assert sum(len(set(rows)) for rows in divide(0)) == 20
    assert divide(0) == divide(0) != divide(1)


def test_dev_is_held_out_of_train_and_test_is_left_alone(stages):
    file = stages.write("a.conllu", treebank())
    artifact = stages.task("tagging", {"train": file, "test": file})
    train, dev, test = (documents(artifact, split) for split in ("train", "dev", "test"))
    assert (len(train), len(dev), len(test)) == (90, 10, 100)
    assert not set(train) & set(dev)


SENTENCES = [
    {"words": ["#", '"', "#tag"], "labels": ["O", "O", "B-X"]},
    {"words": ['"', "NA"], "labels": ["O", "B-X"]},
]


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("a.tsv", '#\tO\n"\tO\n#tag\tB-X\n\n"\tO\nNA\tB-X\n', {}),
        ("a.tsv", '\ufeff#\to\t\r\n"\tO \r\n#tag\tB-X\r\n\t\r\n\r\n"\tO\r\nNA\tb-x', {}),
        ("a.tsv", 'My tags\nTag\tToken\nO\t#\nO\t""""\nB-X\t#tag\n\t\nO\t""""\nB-X\tNA', {}),
        ("a.tsv", '"word"\t"tag"\n#\tO\n""""\tO\n#tag\tB-X\n\n""""\tO\nNA\tB-X', {}),
        ("a.tsv", '\tword\ttag\n0\t#\tO\n1\t"\tO\n2\t#tag\tB-X\n\n3\t"\tO\n4\tNA\tB-X', {}),
        ("a.tsv", 'Wort\tArt\n#\tO\n"\tO\n#tag\tB-X\n\n"\tO\nNA\tB-X', {"header": True}),
        ("a.csv", 'word;label\n#;O\n"""";O\n#tag;B-X\n;\n"""";O\nNA;B-X\n', {}),
        (
            "a.txt",
            '-DOCSTART- -X- O\n\n# # O\n" Q O\n#tag N B-X\n\n# id = 2\n" Q O\nNA N B-X\n',
            {"columns": {"words": 1, "label": 3}},
        ),
        (
            "a.iob2",
            '# a:b\tc\td\n1\t#\tO\n2\t"\tO\n3\t#tag\tB-X\n\n# text = x\n1\t"\tO\n2\tNA\tB-X\n',
            {"header": ["id", "words", "label"]},
        ),
        (
            "a.jsonl",
            '{"tokens": ["#", "\\"", "#tag"], "ner": [0, 0, 1]}\n'
            '{"tokens": ["\\"", "NA"], "ner": [0, 1]}',
            {"label": "ner", "label_map": {0: "O", 1: "B-X"}},
        ),
    ],
)
def test_layouts_of_tagged_words(stages, name, content, settings):
    assert stages.test_rows("tagging", name, content, **settings) == SENTENCES


def test_columns_are_never_guessed(stages):
    with pytest.raises(UserError, match="Give the columns by number"):
        stages.test_rows("tagging", "a.conll", "1\tcat\tO\n")
    with pytest.raises(UserError, match=r"a\.conll:3: 1 columns, not 2"):
        stages.test_rows("tagging", "a.conll", "a\tO\nb\tO\nc\n")


@pytest.mark.parametrize("settings", [{}, {"columns": {"words": 1, "label": 2}}])
def test_a_header_with_other_names_is_not_read_as_a_word(stages, settings):
    with pytest.raises(UserError, match=r"a\.tsv:1: this line may be a header"):
        stages.test_rows("tagging", "a.tsv", "Word\tPOS\ncat\tNOUN\n", **settings)
    (row,) = stages.test_rows("tagging", "a.tsv", "Word\tNOUN\ncat\tNOUN\n", **settings)
    assert row["words"] == ["Word", "cat"]


def test_a_column_without_words_is_refused(stages):
    with pytest.raises(UserError, match="no usable row"):
        stages.test_rows("tagging", "a.csv", "word,tag\n,DET\n,NOUN\n")


def test_short_tags_that_differ_in_case_need_a_decision(stages):
    def labels(content, **settings):
        return stages.test_rows("tagging", "a.conll", content, **settings)[0]["labels"]

    assert labels("a Noun\nb NOUN\nc NOUN") == ["NOUN"] * 3
    with pytest.raises(UserError, match=r"a\.conll:1: .*label_case"):
        labels("a PD\nb Pd")
    assert labels("a PD\nb Pd", label_case="keep") == ["PD", "Pd"]
    assert labels("a PD\nb Pd", label_case="ignore") == ["PD", "PD"]


def test_a_tag_that_train_lacks_stays_gold_and_is_reported(stages):
    english = stages.task("tagging", {"train": stages.write("a.conll", "a DET\n\nb DET\n")})
    other = stages.task("tagging", {"test": stages.write("b.conll", "x det\ny ADP")}, english)
    assert other.column("test", "labels") == [["DET", "ADP"]]
    assert other.facts["warnings"][-1].endswith("ADP.")


def test_a_comment_with_as_many_cells_as_a_row_is_no_word(stages):
    content = "# id 7\tdomain=de\nJa _ _ O\n\n# id 8\tdomain=de\n# _ _ B-X\nda _ _ O\n"
    rows = stages.test_rows("tagging", "a.conll", content, columns={"words": 1, "label": 4})
    assert [row["words"] for row in rows] == [["Ja"], ["#", "da"]]


def test_a_prefix_goes_only_if_every_word_has_it(stages):
    def words(content):
        return stages.test_rows("tagging", "a.conll", content)[0]["words"]

    assert words("zh-yue:9:30\tO\nzh-yue::\tO\n") == ["9:30", ":"]
    assert words("re:post\tO\nnow\tO\n") == ["re:post", "now"]


@pytest.mark.parametrize("mark", [" =", ":"])
@pytest.mark.parametrize(
    "columns", [{"label": "intent"}, {"text": 2, "label": "intent"}, {"text": 2, "label": 3}]
)
def test_a_column_file_classifies_its_sentences(stages, mark, columns):
    expected = [("Wake me", "alarm"), ("Any rain", "weather")]
    content = "".join(
        f"# text{mark} {text}\n# intent{mark} {label}\n"
        + "".join(f"{n}\t{word}\t{label}\tO\n" for n, word in enumerate(text.split(), 1))
        + "\n"
        for text, label in expected
    )
    rows = stages.test_rows("classification", "a.conll", content, columns=columns)
    assert [(row["text"], row["label"]) for row in rows] == expected
