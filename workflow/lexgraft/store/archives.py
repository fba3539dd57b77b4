"""The members of a downloaded zip or tar archive."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def open_archive(path: Path) -> Iterator[Callable[[str], Any]]:
    """Gives a function that opens a member as a stream, so its path is never written to."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            yield lambda member: zipped.open(_full_name(member, zipped.namelist()))
    elif tarfile.is_tarfile(path):
        with tarfile.open(path) as tarred:
            names = [entry.name for entry in tarred if entry.isfile()]
            yield lambda member: tarred.extractfile(_full_name(member, names))
    else:
        raise ValueError("it is neither a zip nor a tar archive")


def _full_name(member: str, names: list[str]) -> str:
    """Archives often wrap their files in a folder, which a pin may leave out."""
    matches = [name for name in names if f"/{name}".endswith(f"/{member}")]
    if not matches:
        raise ValueError("the archive has no such file")
    return min(matches, key=len)
