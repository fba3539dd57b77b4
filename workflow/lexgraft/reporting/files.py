"""The figures, tables and links in a study's folder, kept current without harm to a user's own."""

import hashlib
import itertools
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

FINDINGS = "findings.txt"
RECORD = ".report-files.json"
"""What the last report wrote, with checksums. Only those files, unchanged, are ours to remove."""


def unique_names(texts: Iterable[str]) -> list[str]:
    """Safe file names that also differ where the file system ignores case."""
    names: dict[str, str] = {}
    for text in texts:
        safe = re.sub(r"[^\w.=+-]+", "-", text).strip("-.").encode()[:160].decode(errors="ignore")
        candidates = (safe if copy == 1 else f"{safe}-{copy}" for copy in itertools.count(1))
        name = next(name for name in candidates if name.casefold() not in names)
        names[name.casefold()] = name
    return list(names.values())


def refresh(folder: Path, contents: dict[str, bytes | Path]) -> None:
    """Make `folder` hold these files, and links where the content is a path."""
    record = folder / RECORD
    before = json.loads(record.read_bytes()) if record.exists() else {}
    # Stale ones go first: where case is ignored, a stale name can be a new one.
    for name, checksum in before.items():
        if name not in contents and _checksum(folder / name) == checksum:
            (folder / name).unlink()
    for name, content in contents.items():
        _place(folder / name, content, before.get(name))
    after = {name: _checksum(folder / name) for name in contents}
    write_atomically(record, json.dumps(after, indent=1).encode())


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def _place(path: Path, content: bytes | Path, last_written: str | None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        wanted = os.path.relpath(content.resolve(), path.parent.resolve())
    else:
        wanted = hashlib.sha256(content).hexdigest()
    found = _checksum(path)
    if found == wanted:
        return
    if found is not None and found != last_written:
        _set_aside(path)
    if isinstance(content, Path):
        path.unlink(missing_ok=True)
        path.symlink_to(wanted, target_is_directory=True)
    else:
        write_atomically(path, content)


def _checksum(path: Path) -> str | None:
    """A link's is its target."""
    if path.is_symlink():
        return str(path.readlink())
    if path.is_file():
        return hashlib.sha256(path.read_bytes()).hexdigest()
    return "folder" if path.exists() else None


def _set_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.yours{copy or ''}") for copy in itertools.count())
    path.rename(next(name for name in names if not os.path.lexists(name)))
