"""Turn a language's files into examples."""

from collections import Counter
from collections.abc import Iterable, Iterator

from lexgraft.config.files import DataFile
from lexgraft.config.languages import TextSettings
from lexgraft.data.readers.code import read_code
from lexgraft.data.readers.fields import Wanted, squeeze
from lexgraft.data.readers.lines import read_lines
from lexgraft.data.readers.markup import read_html, read_wikiextractor
from lexgraft.data.readers.midi import read_midi
from lexgraft.data.readers.plain_text import refuse_markup
from lexgraft.data.readers.records import FORMATS, LEFT_OUT, read_records
from lexgraft.data.readers.tei import read_tei
from lexgraft.data.segmenting import cut, pack, split_paragraph
from lexgraft.errors import UserError
from lexgraft.spec.formats import CODE_SUFFIXES, MIDI_SUFFIXES

TEXT_FORMATS = {
    **FORMATS,
    **dict.fromkeys((".xml", ".tei"), "tei"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys(MIDI_SUFFIXES, "midi"),
    **dict.fromkeys(CODE_SUFFIXES, "code"),
}
PARAGRAPH_READERS = {
    "tei": read_tei,
    "html": read_html,
    "wikiextractor": read_wikiextractor,
    "midi": read_midi,
}
# A tokenizer takes some hundred bytes for each character of the example that it reads.
LONGEST_EXAMPLE = 100_000


def longest(unit: str, settings: TextSettings) -> int:
    return LONGEST_EXAMPLE if unit == "lines" else min(settings.max_characters, LONGEST_EXAMPLE)


def format_of(file: DataFile, settings: TextSettings) -> str:
    return settings.format or TEXT_FORMATS.get(file.suffix, "text")


def read_examples(
    files: Iterable[DataFile], settings: TextSettings, dropped: Counter[str]
) -> Iterator[str]:
    for file in files:
        kind = format_of(file, settings)
        # Published splits are scored line by line: cutting a line would add a sentence end.
        published = kind == "text" and settings.text.test is not None
        unit = settings.examples or ("lines" if published else "paragraphs")
        if settings.where and kind in ("text", "code", *PARAGRAPH_READERS):
            raise UserError(f"{file.path}: `where` needs columns or comments, and {kind} has none")
        read = read_code_examples if kind == "code" else read_prose_examples
        before = dropped[LEFT_OUT]
        empty = True
        for example in read(file, kind, unit, settings, dropped):
            empty = False
            yield example
        if empty and dropped[LEFT_OUT] == before:
            dropped["files with no text"] += 1


def read_code_examples(
    file: DataFile, kind: str, unit: str, settings: TextSettings, dropped: Counter[str]
) -> Iterator[str]:
    pieces: Iterable[str] = (" ".join(words) + " " for words in read_code(file))
    pieces = (piece for line in pieces for piece in cut(line, longest(unit, settings)))
    if unit == "paragraphs":
        pieces = pack(pieces, longest(unit, settings))
    return (piece.strip() for piece in pieces if piece.strip())


def read_prose_examples(
    file: DataFile, kind: str, unit: str, settings: TextSettings, dropped: Counter[str]
) -> Iterator[str]:
    for raw in read_paragraphs(file, kind, settings, dropped):
        paragraph = squeeze(raw)
        if paragraph:
            yield from split_paragraph(paragraph, longest(unit, settings), unit == "sentences")


def read_paragraphs(
    file: DataFile, kind: str, settings: TextSettings, dropped: Counter[str]
) -> Iterator[str]:
    if kind == "text":
        if settings.format is None:
            refuse_markup(file)
        yield from (line for _, line in read_lines(file))
    elif kind in PARAGRAPH_READERS:
        yield from PARAGRAPH_READERS[kind](file)
    else:
        wanted = Wanted({"text": [settings.column or (1 if kind == "columns" else "text")]})
        for record in read_records(file, kind, settings, wanted, dropped):
            paragraph = record.text("text")
            dropped["rows with no text"] += bool(record.values) and not paragraph
            yield paragraph
