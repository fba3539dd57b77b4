"""Corpora as they are distributed: compressed, archived, marked up, or in a spreadsheet."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from collections import Counter

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pydantic import ValidationError

from lexgraft.data.readers.dictionary import read_dictionary
from lexgraft.data.readers.markup import read_html
from lexgraft.errors import UserError

LINES = [f"Пес & кіт бачили {number} птахів." for number in range(60)]
TEXT = "\n".join(LINES).encode()


def texts(artifact):
    return sorted(text for split in ("train", "dev", "test") for text in artifact.column(split))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def workbook(rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


PACKED = {
    "a.txt.xz": lzma.compress(TEXT),
    "wiki_00.bz2": bz2.compress(TEXT),
    "a.txt.zst": pa.compress(TEXT, "zstd", asbytes=True),
    "a.zip": zipped({"top/a.csv": b"text\n" + TEXT, "__MACOSX/._a.csv": b"\0"}),
    "a.tar.gz": tarred({"./a.txt.bz2": bz2.compress(TEXT)}),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_packed_file_gives_its_text_and_a_cut_one_is_named(stages, name):
    assert texts(stages.text(stages.write(name, PACKED[name]))) == sorted(LINES)
    with pytest.raises(ValidationError, match=f"cannot read .*{name}"):
        stages.text(stages.write(name, PACKED[name][:-30]))


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tgz", tarred)])
def test_an_archive_of_several_files_needs_a_member(stages, name, pack):
    halves = ("\n".join(half).encode() for half in (LINES[:30], LINES[30:]))
    files = {"README": b"Read me", "uk/1.txt": next(halves), "uk/2.txt": next(halves)}
    path = stages.write(name, pack(files))
    assert texts(stages.text({"path": path, "member": "*.txt"})) == sorted(LINES)
    assert texts(stages.text({"path": path, "member": "2.txt"})) == sorted(LINES[30:])
    for source in (path, {"path": path, "member": "3.txt"}):
        with pytest.raises(ValidationError, match=r"holds README, uk/1\.txt, uk/2\.txt.*member"):
            stages.text(source)


@pytest.mark.parametrize("name", ["a.parquet.gz", "a.zip"])
def test_parquet_is_read_when_packed(stages, name):
    buffer = io.BytesIO()
    pq.write_table(pa.table({"text": LINES}), buffer)
    table = buffer.getvalue()
    content = zipped({"a.parquet": table}) if name == "a.zip" else gzip.compress(table)
    assert texts(stages.text(stages.write(name, content))) == sorted(LINES)


def each(form, escape=False):
    lines = (line.replace("&", "&amp;") if escape else line for line in LINES)
    return "".join(form.format(line, n=n) + "\n" for n, line in enumerate(lines))


UNIT = '<tu><tuv xml:lang="en"><seg>No</seg></tuv><tuv xml:lang="uk"><seg>{}</seg></tuv></tu>'
MARKED_UP = {
    "doc": (
        "wiki_00",
        each('<doc id="{n}" title="Пес">\nПес\n\n{}\n</doc>', True),
        {"format": "wikiextractor"},
    ),
    "json": (
        "wiki_00",
        "\n".join(json.dumps({"id": "1", "text": line}) for line in LINES),
        {"format": "jsonl"},
    ),
    "leipzig": ("a.txt", each("{n}\t{}"), {"format": "tsv", "header": False, "column": 2}),
    "html": ("page", "<!DOCTYPE html>" + each("<p>{}", True), {"format": "html"}),
    "tmx": ("a.tmx", f"<tmx><body>{each(UNIT, True)}</body></tmx>", {"column": "uk"}),
    "columns": ("a.txt", each("{} ").replace(" ", " O\n"), {"format": "columns"}),
}


@pytest.mark.parametrize("kind", MARKED_UP)
def test_markup_is_refused_until_the_named_setting_is_given(stages, kind):
    name, content, settings = MARKED_UP[kind]
    path = stages.write(name, content)
    setting = f"format: {settings['format']}" if "format" in settings else "column"
    with pytest.raises(UserError, match=f"`{setting}`"):
        stages.text(path)
    assert texts(stages.text(path, **settings)) == sorted(LINES)


def test_format_text_reads_a_file_as_it_stands(stages):
    path = stages.write("a.txt", each("<b>{}</b>"))
    assert texts(stages.text(path, format="text")) == sorted(f"<b>{line}</b>" for line in LINES)


@pytest.mark.parametrize("name", ["pages.xml", "pages.xml-p1p99"])
def test_a_wiki_dump_is_named(stages, name):
    with pytest.raises(UserError, match=r"MediaWiki dump.*wikiextractor"):
        stages.text(stages.write(name, "<mediawiki><page><text>Пес</text></page></mediawiki>"))


def test_a_page_gives_its_prose(stages):
    page = (
        "<title>Site</title><script>if (a<b) go()</script><nav><a>Home</a></nav><h1>On cats</h1>"
        "<p>A <b>c</b>at<br>sat&nbsp;down.<!-- x --><ul><li><ruby>猫<rt>ねこ</ruby>だ<li>Two</ul>"
    )
    found = [text for text in read_html(stages.file("a.html", page)) if text]
    assert found == ["On cats", "A cat sat\xa0down.", "猫だ", "Two"]


def test_spreadsheets_hold_tasks_and_word_lists(stages):
    table = workbook([["My data"], [], ["Text", "Label"], ["a,\tb", 1], [1984, True]])
    rows = stages.test_rows("classification", "a.xlsx", table)
    assert [(row["text"], row["label"]) for row in rows] == [("a, b", "1"), ("1984", "true")]
    words = workbook([["word", "tag"], ["ice cream", "N"], [3, "NUM"], [], ["go", "V"]])
    rows = stages.test_rows("tagging", "b.xlsx", words)
    assert [row["words"] for row in rows] == [["ice cream", "3"], ["go"]]
    listed = workbook([["English", "Wolof", "count"], ["ice cream", "galaas", 2]])
    assert read_dictionary(stages.file("c.xlsx", listed), Counter()) == {("ice cream", "galaas"): 2}
    with pytest.raises(UserError, match=r"d\.xlsx: not a readable spreadsheet"):
        stages.test_rows("classification", "d.xlsx", "text,label")
