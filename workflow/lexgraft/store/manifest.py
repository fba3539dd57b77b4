"""`manifest.json`: what an artifact holds and what it was made from."""

import hashlib
import json
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from lexgraft.errors import UserError
from lexgraft.spec.work import MANIFEST
from lexgraft.store.fingerprint import digest

FORMAT = 1
METRICS = "metrics.parquet"

Manifest = dict[str, Any]


def read_manifest(folder: Path) -> Manifest:
    path = Path(folder, MANIFEST)
    try:
        manifest = read_json(path)
        version = int(manifest["format"])
    except FileNotFoundError:
        raise UserError(f"{folder} is not a finished artifact: it has no {MANIFEST}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error}). Delete its folder to rebuild it") from None
    if version > FORMAT:
        raise UserError(f"{path} has format {version}; this lexgraft reads up to {FORMAT}. Upgrade")
    return manifest


def own_manifest(folder: Path) -> Manifest | None:
    """The manifest of a folder that may be anyone's, if it shows that lexgraft made the folder."""
    with suppress(UserError, OSError):
        manifest = read_manifest(folder)
        if manifest.keys() >= {"script", "upstream", "modules", "files", "checksum"}:
            return manifest
    return None


def describe_files(folder: Path) -> Manifest:
    """The manifest's `files`, `sha256` and `checksum`."""
    files = {
        path.relative_to(folder).as_posix(): path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    checksums = {name: file_sha256(path) for name, path in files.items()}
    sizes = {name: path.stat().st_size for name, path in files.items()}
    return {"files": sizes, "sha256": checksums, "checksum": joint_checksum(checksums)}


def joint_checksum(checksums: dict[str, str]) -> str:
    """Metrics hold timings, so they differ between two builds that are otherwise identical."""
    return digest({name: value for name, value in checksums.items() if name != METRICS})


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, values: Any, *, sort_keys: bool = False) -> None:
    """Readers see the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        text = json.dumps(values, indent=1, sort_keys=sort_keys, ensure_ascii=False)
        # Escapes the lone surrogates that stand for undecodable bytes in a file's name.
        partial.write_text(text + "\n", "utf-8", "backslashreplace")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
