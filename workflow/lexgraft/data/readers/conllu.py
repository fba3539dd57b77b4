"""CoNLL-U, and formats such as CoNLL-U-Lex that add columns after its ten."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from lexgraft.config.files import DataFile
from lexgraft.data.dedup import letters
from lexgraft.data.readers.lines import read_lines
from lexgraft.errors import UserError

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")


@dataclass
class Sentence:
    place: str
    """`file:line` of its first line, for messages."""
    rows: list[list[str]] = field(default_factory=list)
    """The cells of each word."""
    other_rows: list[list[str]] = field(default_factory=list)
    """Multiword tokens (`1-2`) and empty nodes (`3.1`)."""
    comments: dict[str, str] = field(default_factory=dict)
    """Its own, and those about its document."""
    document: str | None = None

    def column(self, name: str) -> list[str]:
        """One of `COLUMNS`, as it is written."""
        index = COLUMNS.index(name)
        return [row[index] for row in self.rows]

    @property
    def words(self) -> list[str]:
        return self.column("form")

    @property
    def heads(self) -> list[int | None]:
        """Numbered from 1, with 0 for the root and None where no head is given."""
        return [None if head == "_" else int(head) for head in self.column("head")]

    @property
    def relations(self) -> list[str]:
        return self.column("deprel")

    @property
    def text(self) -> str:
        """As it was written: the `text` comment, or the tokens with their spacing."""
        if self.comments.get("text"):
            return self.comments["text"]
        return "".join(part + " " * spaced for part, _, spaced in self.as_written()).strip()

    def as_written(self) -> Iterator[tuple[str, str, bool]]:
        """Each word's share of its token's letters, its form, and whether a space follows."""
        ranges = {row[0].split("-")[0]: row for row in self.other_rows if "-" in row[0]}
        at = 0
        while at < len(self.rows):
            token = ranges.get(self.rows[at][0], self.rows[at])
            words = self.rows[at : max(at + 1, int(token[0].split("-")[-1]))]
            at += len(words)
            rest = token[1]
            for left, word in zip(range(len(words) - 1, -1, -1), words, strict=True):
                size = max(0, min(len(word[1]), len(rest) - left)) if left else len(rest)
                spaced = "SpaceAfter=No" not in token[9] or at == len(self.rows)
                yield rest[:size], word[1], spaced and not left
                rest = rest[size:]

    @property
    def written(self) -> str | None:
        """The text, if a search for the words would not find it."""
        return self.text if letters(self.text) != letters(" ".join(self.words)) else None


def attributes(cell: str) -> dict[str, str]:
    """The `Name=value` pairs of a FEATS or MISC cell."""
    return dict(pair.split("=", 1) for pair in cell.split("|") if "=" in pair)


class Documents:
    """Follows `# newdoc` through a file, and hands a document's comments on to its sentences."""

    def __init__(self) -> None:
        self.current: str | None = None
        self.shared: dict[str, str] = {}

    def comments(self, lines: list[str], place: str) -> dict[str, str]:
        pairs = (line.lstrip("#").partition("=") for line in lines)
        own = {key.strip(): value.strip() for key, _, value in pairs}
        if opening := next((key for key in own if key.startswith("newdoc")), None):
            self.current = own[opening] or place
            self.shared = {key: own[key] for key in own if key.startswith(("newdoc", "meta"))}
        return self.shared | own


def read_conllu(file: DataFile) -> Iterator[Sentence]:
    documents = Documents()
    comments: list[str] = []
    for blank, block in groupby(read_lines(file), key=lambda pair: not pair[1].strip()):
        if blank:
            continue
        lines = list(block)
        sentence = Sentence(f"{file.path}:{lines[0][0]}")
        for number, line in lines:
            if line.lstrip().startswith("#"):
                comments.append(line.strip())
            elif fault := add_row(sentence, line):
                raise UserError(f"{file.path}:{number}: {fault}")
        if sentence.rows:
            check_heads(sentence, lines, file)
            sentence.comments = documents.comments(comments, sentence.place)
            sentence.document = documents.current
            comments = []
            yield sentence


def add_row(sentence: Sentence, line: str) -> str | None:
    """Returns what is wrong with the line, if anything."""
    cells = line.split("\t")
    if len(cells) < len(COLUMNS):
        return (
            f"CoNLL-U has 10 columns separated by tabs, and this line has {len(cells)}. "
            "For other columns, set `format: columns`."
        )
    if " " in line:
        cells = [cell.strip(" ") or cell for cell in cells]
    if cells[0] == str(len(sentence.rows) + 1):
        sentence.rows.append(cells)
    elif RANGE_OR_EMPTY_NODE.fullmatch(cells[0]):
        sentence.other_rows.append(cells)
    else:
        return f"expected word {len(sentence.rows) + 1} or a blank line, found the id {cells[0]!r}"
    return None if cells[1] else "the word is empty"


def check_heads(sentence: Sentence, lines: list[tuple[int, str]], file: DataFile) -> None:
    allowed = {"_", "0", *sentence.column("id")}
    for row in sentence.rows:
        if row[6] not in allowed:
            number = next(n for n, line in lines if line.split("\t")[0].strip() == row[0])
            raise UserError(f"{file.path}:{number}: the head {row[6]!r} is no word of the sentence")
