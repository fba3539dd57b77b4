"""Bilingual word lists."""

from lexgraft.corpora.readers.lines import read_lines
from lexgraft.errors import UserError
from lexgraft.study.schema.files import DataFile


def read_dictionary(file: DataFile) -> list[tuple[str, str]]:
    """One pair a line, separated by a tab, or by spaces when neither side has one."""
    pairs = []
    for number, line in read_lines(file):
        if not line.strip():
            continue
        cells = [cell.strip() for cell in line.split("\t" if "\t" in line.strip() else None)]
        sides = [cell for cell in cells if cell]
        if len(sides) != 2:
            raise UserError(f"{file.path}:{number}: expected a word, a tab and its translation")
        pairs.append((sides[0], sides[1]))
    if not pairs:
        raise UserError(f"{file.path}: the word list is empty")
    return pairs
