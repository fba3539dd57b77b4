"""Jobs run a copy of the code, so that an edit during a run cannot end up under an older hash."""

from pathlib import Path

from lexgraft.store.artifacts import remove_folder
from lexgraft.store.fingerprint import PACKAGE, RESOURCE_SUFFIXES


def read_code(package: Path = PACKAGE) -> dict[Path, bytes]:
    return {
        name: path.read_bytes()
        for path in package.rglob("*")
        if path.suffix in {".py", *RESOURCE_SUFFIXES} and not path.name.startswith(".")
        if (name := path.relative_to(package)).parts[0] != "project"
    }


def write_code(code: dict[Path, bytes], folder: Path) -> None:
    """Make `folder` an import path for this code. An equal copy stays, with its bytecode."""
    package = folder / PACKAGE.name
    if read_code(package) == code:
        return
    remove_folder(package)
    for name, content in code.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_bytes(content)
