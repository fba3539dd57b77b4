"""`lexgraft predict`: label the lines of a file, and print one JSON object for each."""

import argparse
import json
import sys
from itertools import islice
from pathlib import Path

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import read_lines
from lexgraft.errors import UserError
from lexgraft.running.process import keep_freed_memory, starting_up

LINES_AT_ONCE = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a folder, such as one in results/<study>/models/")
    parser.add_argument(
        "file",
        type=Path,
        help="UTF-8, a text on each line; a tab parts a pair, or a question from its context",
    )
    parser.add_argument(
        "--pretokenised",
        action="store_true",
        help="each line is one sentence, with spaces between its words",
    )


def run(arguments: argparse.Namespace) -> None:
    path = arguments.file
    if not path.exists():
        raise UserError(f"there is no file {path}")
    keep_freed_memory()
    with starting_up():
        from lexgraft.tasks.labelling import load

        labeller = load(arguments.model)
    numbered = read_lines(DataFile(path=path, sha256="", suffix=path.suffix))
    lines = ((number, line) for number, line in numbered if line.strip())
    while chunk := list(islice(lines, LINES_AT_ONCE)):
        texts = [_parted(line, labeller.reads_pairs, f"{path}:{number}") for number, line in chunk]
        results = labeller.label(texts, arguments.pretokenised)
        for (number, _), text, result in zip(chunk, texts, results, strict=True):
            row = json.dumps({"line": number, "text": text, **result}, ensure_ascii=False)
            sys.stdout.buffer.write(f"{row}\n".encode())


def _parted(line: str, reads_pairs: bool | None, place: str) -> str | tuple[str, str]:
    first, _, second = line.partition("\t")
    is_pair = bool(first.strip() and second.strip())
    if reads_pairs and not is_pair:
        raise UserError(f"{place}: this model reads two texts with a tab between them")
    if not is_pair or reads_pairs is False:
        return line
    if "\t" in second.strip():
        raise UserError(f"{place}: expected two texts with one tab between them, and found more")
    return first, second
