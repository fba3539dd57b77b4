"""Files in which a blank line ends each sentence."""

from collections.abc import Iterator
from itertools import groupby

from lexgraft.config.files import DataFile
from lexgraft.data.readers.lines import read_lines


def read_blocks(file: DataFile) -> Iterator[list[tuple[str, str]]]:
    """The lines of each sentence, with their places as `file:line`."""
    for filled, block in groupby(read_lines(file), key=lambda pair: bool(pair[1].strip())):
        if filled:
            yield [(f"{file.path}:{number}", line) for number, line in block]
