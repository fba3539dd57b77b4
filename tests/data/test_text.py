import gzip
import io
import random

import mido
import pytest

from lexgraft.config.languages import TextLanguage
from lexgraft.data.held_out import Candidates
from lexgraft.data.readers import lines
from lexgraft.data.readers.code import read_code
from lexgraft.data.readers.midi import read_midi
from lexgraft.data.readers.tei import read_tei
from lexgraft.data.segmenting import split_paragraph
from lexgraft.errors import UserError
from running import validated

SPLITS = ("train", "dev", "test")
LINES = [f"This is line number {number} of the corpus." for number in range(400)]


def parts(artifact):
    return {split: artifact.column(split) for split in SPLITS}


@pytest.mark.parametrize("by_sentence", [False, True])
def test_splitting_loses_nothing_and_keeps_to_the_limit(by_sentence):
    rng = random.Random(0)
    bits = ["word ", "End. ", "x" * 70, "猫が", "。", "、", "Mr. ", "?» ", ". "]
    for _ in range(300):
        paragraph = " ".join("".join(rng.choices(bits, k=rng.randint(1, 80))).split())
        limit = rng.randint(20, 90)
        examples = split_paragraph(paragraph, limit, by_sentence)
        assert "".join(examples).replace(" ", "") == paragraph.replace(" ", "")
        assert all(0 < len(example) <= limit for example in examples)


def test_paragraphs_are_cut_at_sentence_ends():
    english = 'Mr. J. Smith left. "Why?" she asked. It rained, e.g. here.'
    sentences = ["Mr. J. Smith left.", '"Why?" she asked.', "It rained, e.g. here."]
    assert split_paragraph(english, 500, True) == sentences
    assert split_paragraph(english, 40, False) == [" ".join(sentences[:2]), sentences[2]]
    assert split_paragraph("猫だ。「犬か？」鳥だ。", 8, False) == ["猫だ。「犬か？」", "鳥だ。"]
    assert split_paragraph("it fell . it rose .", 500, True) == ["it fell .", "it rose ."]


def test_one_sentence_an_example(stages):
    file = stages.write("a.txt", " ".join(LINES))
    found = parts(stages.text(file, examples="sentences"))
    assert sorted(text for split in SPLITS for text in found[split]) == sorted(LINES)


def test_held_out_parts_are_bounded_ordered_and_independent_of_the_order(stages):
    found = parts(stages.text(stages.write("a.txt", "\n".join(LINES)), held_out_bytes=400))
    backwards = parts(
        stages.text(stages.write("b.txt", "\n".join(LINES[::-1])), held_out_bytes=400)
    )
    assert found == {split: texts[::-1] for split, texts in backwards.items()}
    assert sorted(text for split in SPLITS for text in found[split]) == sorted(LINES)
    assert found["train"] == sorted(found["train"], key=LINES.index)
    for split in ("dev", "test"):
        assert 350 < sum(len(text) + 1 for text in found[split]) <= 400


def test_copies_of_a_line_stay_on_one_side(stages):
    text = [*LINES, *(line.upper() for line in LINES), *["= Heading ="] * 2000]
    found = parts(stages.text(stages.write("a.txt", "\n".join(text))))
    train, dev, test = ({text.lower() for text in found[split]} for split in SPLITS)
    assert dev and test and not train & dev and not train & test and not dev & test
    assert sum(map(len, found.values())) == len(text)
    assert "= heading =" in train


def test_a_sentence_within_many_paragraphs_stays_in_train_only(stages):
    notice = "All rights are reserved by the publisher."
    artifact = stages.text(stages.write("a.txt", "\n".join(f"{x} {notice}" for x in LINES)))
    assert set(artifact.column("test")) < set(LINES)
    assert all(notice in text for text in artifact.column("train"))
    assert artifact.facts["dropped"] == {"held-out sentences that also stand in train": 1}


def test_choosing_keeps_little_in_memory_and_agrees_with_keeping_everything():
    small, whole = Candidates(capacity=2_000), Candidates(capacity=10**9)
    for number in range(5_000):
        small.add(f"line {number % 4_000}")
        whole.add(f"line {number % 4_000}")
    assert len(small.sizes) < 250
    assert small.choose(["test", "dev"], 500) == whole.choose(["test", "dev"], 500)


def test_too_little_text_is_refused(stages):
    with pytest.raises(UserError, match=r"a\.txt: too little"):
        stages.text(stages.write("a.txt", "one\ntwo\none\n"))
    with pytest.raises(UserError, match=r"b\.txt: found no text"):
        stages.text(stages.write("b.txt", " \n"))


def test_text_as_people_save_it(stages):
    clean = parts(stages.text(stages.write("a.txt", "\n".join(LINES) + "\n")))
    messy = "\ufeff" + " \r\n\t\r\n\ufeff".join(LINES)
    assert parts(stages.text(stages.write("b.TXT.gz", gzip.compress(messy.encode())))) == clean
    assert parts(stages.text(stages.write("c.txt", "\r".join(LINES)))) == clean
    table = "id;Body\n" + "".join(f"1;{line}\n" for line in LINES) + "2;\n"
    artifact = stages.text(stages.write("d.csv", table), column="body")
    assert parts(artifact) == clean
    assert artifact.facts["dropped"] == {"rows with no text": 1}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "one\ntwo\nniño".encode("latin-1"), "a.txt:3: not UTF-8"),
        ("a.txt", "one".encode("utf-16-le"), "a.txt:1: not UTF-8"),
        ("a.txt", "one\n" + "x" * 101, "a.txt:2: longer than 100"),
        ("a.xml", "<TEI>\n<body>\n<p>one</body>", "a.xml:3: not XML"),
        ("a.mid", b"MThd", "a.mid: not a readable MIDI"),
        ("a.jsonl", '{"text": "cut \\ud83d"}', "a.jsonl:1: .* is half of a character"),
        ("a.parquet", b"text", "a.parquet: not a readable Parquet"),
        ("a.jsonl", '{"text": "one"}\n{"text": }', "a.jsonl:2: not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and ": " in value else "",
)
def test_bad_files_are_named(stages, monkeypatch, name, content, message):
    monkeypatch.setattr(lines, "LONGEST_LINE", 100)
    with pytest.raises(UserError, match=message):
        stages.text(stages.write(name, content))


def test_tei_gives_the_paragraphs_of_the_body(stages):
    xml = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><p>Licence</p></teiHeader><text>
    <body><head>I</head><p>A <hi>bo</hi>ld<lb/>ca<lb break="no"/>t.</p>
    <div><p>One<note><p>two</p></note>three &amp; four</p></div></body></text></TEI>"""
    found = [" ".join(text.split()) for text in read_tei(stages.file("a.xml", xml))]
    assert found == ["A bold cat.", "One two three & four"]


def test_midi_events_follow_the_tempo_across_tracks(stages):
    def note(kind, pitch, time, velocity=64):
        return mido.Message(kind, note=pitch, time=time, velocity=velocity)

    song = mido.MidiFile(ticks_per_beat=100)
    tempo = mido.MetaMessage("set_tempo", tempo=1_000_000)
    song.tracks.append(mido.MidiTrack([tempo, note("note_on", 60, 0), note("note_on", 60, 25, 0)]))
    song.tracks.append(mido.MidiTrack([note("note_on", 48, 10, 80), note("note_off", 48, 140)]))
    stream = io.BytesIO()
    song.save(file=stream)
    assert list(read_midi(stages.file("a.mid.gz", gzip.compress(stream.getvalue())))) == [
        "velocity_16 on_60 wait_10 velocity_20 on_48 wait_15 off_60 wait_100 wait_25 off_48"
    ]


def test_code_is_lexer_tokens_without_comments_or_prose(stages):
    def tokens(name, source):
        return [" ".join(words) for words in read_code(stages.file(name, source))]

    python = 'def f(a,\n      b):\n    """Doc."""\n    a.x += "hi %s # no"  # Why.\n\nf(1.5)\n'
    assert tokens("a.py", python) == [
        "def f ( a ,",
        "b ) : <newline>",
        "<indent> a . x += <string> <newline>",
        "<dedent> f ( 1.5 ) <newline>",
    ]
    java = '/* Licence\n text */ class A { // Note\n  String s = "a b"; }'
    assert tokens("A.java", java) == ["class A {", "String s = <string> ; }"]


def test_the_standard_library_can_be_named(stages):
    language = validated(TextLanguage, {"text": "python-stdlib"})
    paths = [file.path for file in language.text.train]
    assert {"argparse.py", "decoder.py"} < {path.name for path in paths}
    assert not any(path.parent.name in ("test", "site-packages") for path in paths)
    assert language.own_tokenizer().type == "word"
