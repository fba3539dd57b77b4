"""The labels of probing tasks, from small files in each corpus's format."""

import pytest

from lexgraft.errors import UserError


def conllu(*sentences):
    """Each word is `form head relation`, then optionally its DEPS and MISC."""
    blocks = []
    for sentence in sentences:
        lines = []
        for number, word in enumerate(sentence.split("; "), 1):
            form, head, relation, deps, misc = [*word.split(), "_", "_"][:5]
            cells = [str(number), form, form.lower(), "X", "_", "_", head, relation, deps, misc]
            lines.append("\t".join(cells) + "\n")
        blocks.append("".join(lines) + "\n")
    return "".join(blocks)


def pairs(row):
    found = zip(row["first"], row["second"], row["labels"], strict=True)
    return [(row["words"][first], row["words"][second], label) for first, second, label in found]


SANG = conllu(
    "Her 2 nmod:poss 2:nmod:poss; son 3 nsubj 3:nsubj|5:nsubj; sang 0 root 0:root; "
    "and 5 cc 5:cc; danced 3 conj 3:conj:and"
)
SDP = (
    "#SDP 2015\n#20001\n"
    "1\tDogs\tdog\tNNS\t-\t-\tn:x\tARG1\tARG1\n"
    "2\ttry\ttry\tVB\t+\t+\tv:e\t_\t_\n"
    "3\tbarking\tbark\tVB\t-\t+\tv:e\tARG2\t_\n\n"
)
TREE = "( (S (NP-SBJ-1 (PRP It)) (VP (VBD fell)\n (NP (-NONE- *-1)) (PRN (-LRB- -LRB-))) (. .)) )\n"


def test_basic_arcs_keep_subtypes_and_skip_the_root(rows_of):
    (row,) = rows_of("arcs", "a.conllu", SANG)
    assert pairs(row) == [
        ("son", "Her", "nmod:poss"),
        ("sang", "son", "nsubj"),
        ("danced", "and", "cc"),
        ("sang", "danced", "conj"),
    ]


def test_enhanced_arcs_have_several_heads_and_no_empty_node(rows_of):
    text = SANG.replace("5:cc", "4.1:cc").replace("5\tdanced", "4.1" + "\t_" * 9 + "\n5\tdanced")
    (row,) = rows_of("arcs", "a.conllu", text, graph="enhanced")
    assert pairs(row) == [
        ("son", "Her", "nmod:poss"),
        ("sang", "son", "nsubj"),
        ("danced", "son", "nsubj"),
        ("sang", "danced", "conj:and"),
    ]


def test_sdp_columns_belong_to_the_predicates_in_order(rows_of):
    (row,) = rows_of("arcs", "a.sdp", SDP, graph="sdp")
    assert pairs(row) == [
        ("try", "Dogs", "ARG1"),
        ("barking", "Dogs", "ARG1"),
        ("try", "barking", "ARG2"),
    ]


def test_each_arc_has_one_seeded_false_arc_to_its_dependent(rows_of):
    true = {pair[:2] for pair in pairs(rows_of("arcs", "a.conllu", SANG, graph="enhanced")[0])}
    settings = {"graph": "enhanced", "predict": "existence"}
    drawn = [pairs(rows_of("arcs", "a.conllu", SANG, seed=s, **settings)[0]) for s in (0, 0, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]
    for found in drawn:
        yes, no = ([pair[:2] for pair in found if pair[2] == label] for label in ("yes", "no"))
        assert set(yes) == true
        assert [word for _, word in no] == [word for _, word in yes]
        assert not any(pair in true or pair[0] == pair[1] for pair in no)


@pytest.mark.parametrize(
    ("sentence", "tags"),
    [
        ("She 2 nsubj; sang 0 root; and 4 cc; danced 2 conj; . 2 punct", "OBOBO"),
        ("She 2 nsubj; sang 0 root; and 5 cc; he 5 nsubj; danced 2 conj", "BIOBI"),
        (
            "in 3 case; old 3 amod; cars 0 root; , 5 punct; vans 3 conj; or 7 cc; jets 3 conj",
            "OBIOBOB",
        ),
        ("ate 0 root; figs 1 obj; and 4 cc; nuts 2 conj; and 6 cc; left 1 conj", "BIIIOB"),
        ("She 2 nsubj; sang 0 root", "OO"),
    ],
)
def test_conjuncts_are_those_of_the_outermost_coordination(rows_of, sentence, tags):
    (row,) = rows_of("conjuncts", "a.conllu", conllu(sentence))
    assert "".join(label[0] for label in row["labels"]) == tags


@pytest.mark.parametrize(
    ("ancestor", "labels"),
    [(0, "PRP VBD -LRB- ."), (1, "NP VP PRN S"), (2, "S S VP None"), (3, "None None S None")],
)
def test_constituents_skip_traces_and_function_tags(rows_of, ancestor, labels):
    (row,) = rows_of("constituents", "a.ptb", TREE, ancestor=ancestor)
    assert row == {"words": ["It", "fell", "(", "."], "labels": labels.split()}


@pytest.mark.parametrize(("which", "label"), [("role", "p.Time"), ("function", "p.Locus")])
def test_only_one_word_adpositions_have_supersenses(rows_of, which, label):
    plain = conllu("at 2 case; noon 0 root; out 2 dep; of 3 fixed").splitlines()[:4]
    extra = [
        "_ P at p.Time p.Locus",
        "_ N noon n.TIME _",
        "1:1 P out p.Source p.Source",
        "1:2 _ _ _ _",
    ]
    lines = ["\t".join([a, *b.split(), *"____"]) for a, b in zip(plain, extra, strict=True)]
    (row,) = rows_of("adpositions", "a.conllulex", "\n".join(lines), supersense=which)
    assert row["labels"] == [label, None, None, None]


def test_coreference_pairs_cross_sentences_in_both_formats(rows_of):
    text = conllu(
        "Ann 2 nsubj _ Entity=(1-person-new); saw 0 root; Bo 2 obj _ Entity=(2-person-new)",
        "Her 2 nmod _ Entity=(3-animal-new(1-person-giv); dog 3 nsubj _ Entity=3); bit 0 root; "
        "Bo 3 obj _ Entity=(2-person-giv)",
    )
    cells = [["Ann (1)", "saw -", "Bo (2)"], ["Her (3|(1)", "dog 3)", "bit -", "Bo (2)"]]
    lines = [
        "".join(f"doc 0 0 {word.split()[0]}{' *' * 7} {word.split()[1]}\n" for word in sentence)
        for sentence in cells
    ]
    for name, content in [("a.conllu", text), ("a.conll", "#begin document\n" + "\n".join(lines))]:
        (row,) = rows_of("coreference", name, content)
        assert pairs(row) == [("Ann", "Her", "yes"), ("Bo", "Her", "no")]


def test_factuality_is_the_mean_signed_confidence(read_task, write):
    header = (
        "Split Sentence.ID Pred.Token Pred.Lemma Happened Confidence "
        "Is.Predicate Is.Understandable Keep"
    )
    rows = [
        "3 sang true 4 true",
        "3 sang true 2 true",
        "5 danced false 4 true",
        "5 danced true 4 false",
    ]
    lines = ["\t".join(["test", "ud.conllu 2", *row.split(), "true", "true"]) for row in rows]
    lines[0] = lines[0].replace("test", "Test")
    table = write("it.tsv", "\n".join([header.replace(" ", "\t"), *lines]))
    parts = {"test": write("a.conllu", conllu("Hi 0 root") + SANG)}
    records, dropped = read_task("factuality", parts, judgements=table)
    assert [row["values"] for row in records["test"]] == [[None, None, 2.25, None, -3]]
    assert dropped["judgements marked as unusable"] == 1
    with pytest.raises(UserError, match="2 of 2 judged predicates are not where"):
        read_task("factuality", {"test": write("b.conllu", SANG)}, judgements=table)
    slipped = write("slip.tsv", "\n".join([header.replace(" ", "\t"), "t" + lines[1]]))
    with pytest.raises(UserError, match=r"slip\.tsv:2: the split 'ttest'"):
        read_task("factuality", parts, judgements=slipped)


def test_regression_keeps_zero_and_skips_unscored_words(rows_of):
    (row,) = rows_of(
        "regression", "a.conll", "a 0\nb _\nc -1.5\n", columns={"words": 1, "label": 2}
    )
    assert row["values"] == [0, None, -1.5]


@pytest.mark.parametrize(
    "table",
    [
        "text\ttext_pair\tlabel\na <b> bank </b> loan\t<b>banks</b> of sand\tF\n",
        "text\ttext_pair\tpositions\tlabel\na bank loan\tbanks of sand\t1-0\tfalse\n",
        "\ufeffsentence1\tsentence2\tstart1\tend1\tstart2\tend2\tlabel\r\n"
        "a bank loan\tbanks of sand\t2\t6\t0\t5\t0\r\n",
    ],
)
def test_words_in_context_are_marked_in_three_ways(rows_of, table):
    (row,) = rows_of("word_in_context", "a.tsv", table)
    assert (row["words"], row["first"]) == (["a", "bank", "loan"], [1])
    assert (row["other_words"], row["second"]) == (["banks", "of", "sand"], [0])
    assert row["labels"] == ["no"]


@pytest.mark.parametrize(
    ("type", "name", "content", "settings"),
    [("constituents", "a.ptb", TREE, {}), ("arcs", "a.sdp", SDP, {"graph": "sdp"})],
)
def test_files_saved_on_windows_read_the_same(rows_of, type, name, content, settings):
    saved = "\ufeff" + content.rstrip().replace("\n", "\r\n")
    assert rows_of(type, name, saved, **settings) == rows_of(type, name, content, **settings)


@pytest.mark.parametrize(
    ("type", "name", "content", "settings", "message"),
    [
        ("constituents", "a.ptb", TREE + "(S (NN a)", {}, r"a.ptb:3: .* never closed"),
        ("constituents", "a.ptb", "(S (NN a b))", {}, r"a.ptb:1: the word 'b' has no tag"),
        ("arcs", "a.sdp", SDP.replace("\tARG2", ""), {"graph": "sdp"}, "a.sdp:5: 8 columns"),
        ("arcs", "a.conllu", SANG.replace("5:cc", "9:cc"), {"graph": "enhanced"}, "'9:cc'"),
        ("adpositions", "a.conllu", SANG, {}, "a.conllu:1: CoNLL-U-Lex has 19 columns"),
        ("coreference", "a.txt", SANG, {}, "a.txt:1: CoNLL-2012"),
        ("word_similarity", "a.tsv", "text\ttext_pair\tscore\na\tb\t1\n", {}, "a.tsv:2: no word"),
        (
            "word_similarity",
            "a.tsv",
            "text\ttext_pair\tscore\n<b>a</b>\t<b>b</b>\t1,5\n",
            {},
            "a.tsv:2: '1,5' is not a number",
        ),
    ],
)
def test_a_fault_names_its_place(rows_of, type, name, content, settings, message):
    with pytest.raises(UserError, match=message):
        rows_of(type, name, content, **settings)
