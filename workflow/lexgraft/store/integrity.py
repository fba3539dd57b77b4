"""Whether an artifact's files are still those that its job wrote."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from lexgraft.errors import UserError
from lexgraft.store.manifest import (
    MANIFEST,
    METRICS,
    Manifest,
    file_sha256,
    joint_checksum,
    own_manifest,
)

Hasher = Callable[[Path], str]

DEEPEST_FILE = 3
"""How many folders may lie between an artifact's manifest and a file of it."""


def is_intact(folder: Path, manifest: Manifest, sha256: Hasher) -> bool:
    """Quick: it reads only the files that were written to, or copied, since the job ended."""
    try:
        touched = _touched(folder, manifest)
    except FileNotFoundError, NotADirectoryError:
        return False
    return not (touched and changed_files(folder, manifest, touched, sha256))


def changed_files(
    folder: Path, manifest: Manifest, names: Iterable[str], sha256: Hasher = file_sha256
) -> list[str]:
    """Those of `names` that are there with other content than the manifest states."""
    sizes = manifest["files"]
    present = [name for name in names if (folder / name).is_file()]
    resized = [name for name in present if (folder / name).stat().st_size != sizes[name]]
    if "sha256" in manifest:
        stated = manifest["sha256"]
        return [n for n in present if n in resized or sha256(folder / n) != stated[n]]
    # Such a manifest has one checksum for all but the metrics, which cannot say what changed.
    if all((folder / name).is_file() for name in sizes):
        found = {name: sha256(folder / name) for name in sizes if name != METRICS}
        if joint_checksum(found) != manifest["checksum"]:
            return [name for name in present if name != METRICS or name in resized]
    return resized


def verify(path: Path) -> None:
    """Refuse a file or folder that lies in an artifact and is not what the job wrote."""
    path = path.resolve()
    for folder in [path, *path.parents][: DEEPEST_FILE + 1]:
        if manifest := own_manifest(folder):
            names = [name for name in manifest["files"] if (folder / name).is_relative_to(path)]
            if changed := changed_files(folder, manifest, names):
                _refuse(folder, manifest, changed)
            return


def users_files(folder: Path) -> tuple[list[str], list[str]]:
    """The files that were added to an artifact, and those that were changed in it."""
    manifest = own_manifest(folder)
    listed = manifest["files"] if manifest else {}
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    found = {path.relative_to(folder).as_posix() for path in paths}
    added = sorted(found - {*listed, MANIFEST})
    if not manifest:
        return added, []
    there = {name: size for name, size in listed.items() if (folder / name).is_file()}
    touched = _touched(folder, manifest | {"files": there})
    if "sha256" not in manifest and there != listed:
        return added, touched  # With a file missing, the one checksum can clear none of them.
    return added, changed_files(folder, manifest, touched) if touched else []


def _touched(folder: Path, manifest: Manifest) -> list[str]:
    """By the change time, which no program can set back."""
    sealed = datetime.fromisoformat(manifest.get("accepted", manifest)["finished"]).timestamp()
    return [
        name
        for name, size in manifest["files"].items()
        # Not through pathlib, as this runs for every file of a study.
        if (status := os.stat(f"{folder}/{name}")).st_ctime > sealed or status.st_size != size  # noqa: PTH116
    ]


def _refuse(folder: Path, manifest: Manifest, changed: list[str]) -> None:
    # A failing disk leaves the times as they were. With new ones, the planner sees the damage too.
    for name in changed:
        with suppress(OSError):
            os.utime(folder / name)
    what = folder / changed[0] if "sha256" in manifest else f"a file in {folder}"
    raise UserError(
        f"{what} has changed since lexgraft wrote it. Run its study again to rebuild it. "
        f"To use an edited model, copy its folder without {MANIFEST}"
    )
