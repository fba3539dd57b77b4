"""A file's bytes and lines, compressed or not."""

import io
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO

from lexgraft.config.files import DataFile
from lexgraft.errors import UserError
from lexgraft.spec.archives import ARCHIVES, COMPRESSED, open_content
from lexgraft.spec.formats import SHEET_SUFFIXES

LONGEST_LINE = 50_000_000
PACKED = ", ".join((*COMPRESSED, *ARCHIVES))
NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def open_bytes(file: DataFile) -> AbstractContextManager[BinaryIO]:
    return open_content(file.path, file.inner)


def content_id(file: DataFile) -> str:
    """The files of an archive share its checksum."""
    return file.sha256 + (file.inner or "")


def read_lines(file: DataFile, keep_ends: bool = False) -> Iterator[tuple[int, str]]:
    """Each line with its number. Files that were joined have byte-order marks at later lines."""
    encoding = "utf-8-sig" if file.encoding in (None, "utf-8") else file.encoding
    if file.suffix in SHEET_SUFFIXES:
        raise UserError(f"{file.path}: expected lines of text, and this is a spreadsheet")
    number = 0
    with open_bytes(file) as stream:
        # Bad bytes are let through as surrogates, to be reported with their line.
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
        try:
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise UserError(
                        f"{file.path}:{number}: longer than {LONGEST_LINE:,} characters"
                    )
                if ("\0" in line or not line.isascii()) and NOT_TEXT.search(line):
                    raise _not_text(file, number)
                yield number, line if keep_ends else line.rstrip("\r\n").lstrip("\ufeff")
        except UnicodeError:
            raise _not_text(file, number + 1) from None


def _not_text(file: DataFile, number: int) -> UserError:
    packed = f" A packed file is read only if its name ends in one of {PACKED}." * (number == 1)
    return UserError(
        f"{file.path}:{number}: not {(file.encoding or 'utf-8').upper()} text. Give the file's "
        f"`encoding`, as in `{{path: {file.path.name}, encoding: latin-1}}`, or save it as UTF-8."
        + packed
    )
