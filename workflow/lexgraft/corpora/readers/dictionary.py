"""Bilingual word lists."""

from lexgraft.corpora.readers.fields import squeeze
from lexgraft.corpora.readers.tables import read_rows
from lexgraft.errors import UserError
from lexgraft.study.schema.files import DataFile


def read_dictionary(file: DataFile) -> list[tuple[str, str]]:
    """One pair a line, separated by a tab, or by spaces when neither side has one."""
    pairs = []
    for number, cells in read_rows(file, "\t", quoting=None):
        sides = [side for side in map(squeeze, cells) if side]
        if not sides:
            continue
        if len(cells) == 1:
            sides = sides[0].split()
        if len(sides) != 2:
            raise UserError(f"{file.path}:{number}: expected a word, a tab and its translation")
        pairs.append((sides[0], sides[1]))
    if not pairs:
        raise UserError(f"{file.path}: the word list is empty")
    return pairs
