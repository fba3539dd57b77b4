"""Compressed files, and the members of zip and tar archives."""

import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import Any

from xopen import xopen

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
ARCHIVES = (".zip", ".tar", ".tgz")


def unpacked_name(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def format_suffix(path: PurePath) -> str:
    return unpacked_name(path).suffix.lower()


@contextmanager
def open_content(path: Path, member: str | None = None) -> Iterator[Any]:
    """The uncompressed bytes of a file, or of a member of it."""
    with ExitStack() as stack:
        if member:
            stream = stack.enter_context(open_archive(path))[1](member)
        else:
            stream = stack.enter_context(path.open("rb"))
        if (suffix := PurePath(member or path).suffix.lower()) in COMPRESSED:
            compression: Any = suffix[1:]
            stream = stack.enter_context(xopen(stream, "rb", threads=0, format=compression))
        yield stream


@contextmanager
def open_archive(path: Path) -> Iterator[tuple[list[str], Callable[[str], Any]]]:
    """Its files' names, and a function that opens one as a stream, so no path is written to."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            names = [entry.filename for entry in zipped.infolist() if not entry.is_dir()]
            yield names, lambda member: zipped.open(_full_name(member, names))
    elif tarfile.is_tarfile(path):
        with tarfile.open(path) as tarred:
            names = [entry.name for entry in tarred if entry.isfile()]
            yield names, lambda member: tarred.extractfile(_full_name(member, names))
    else:
        raise ValueError("it is neither a zip nor a tar archive")


def _full_name(member: str, names: list[str]) -> str:
    """Archives often wrap their files in a folder, which a pin may leave out."""
    matches = [name for name in names if f"/{name}".endswith(f"/{member}")]
    if not matches:
        raise ValueError("the archive has no such file")
    return min(matches, key=len)
