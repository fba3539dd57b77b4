"""Hashes of the code that a stage script runs, blind to comments, docstrings and layout."""

import ast
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lexgraft.store.checksums import read_memo, write_memo

OWN_SOURCE = Path(__file__).read_bytes()
PACKAGE = Path(__file__).resolve().parents[1]
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parents[1]
RESOURCE_SUFFIXES = {".html", ".j2", ".jinja", ".css", ".js", ".json", ".txt", ".mplstyle"}
# Such a call counts as an import of every module in the folder.
ANY_MODULE = re.compile(r"import_module\(f'([\w.]+)\.\{\w+\}'\)")
UNHASHED = ("config/", "planning/", "store/")


def digest(values: Any) -> str:
    """A short hash of JSON values that ignores the order of keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


@cache
def code_fingerprint(script: str, package: Path = PACKAGE) -> str:
    return digest(module_digests(script, package))


@cache
def module_digests(script: str, package: Path = PACKAGE) -> dict[str, str]:
    """A digest for each file that the script depends on, by its path within the package.

    UNHASHED is left out: a job takes only declarations from it, whose values are in its settings.
    """
    digests: dict[str, str] = {}
    pending = [package / "stages" / f"{script}.py"]
    while pending:
        path = pending.pop()
        name = path.relative_to(package).as_posix()
        if name in digests or name.startswith(UNHASHED) or name == "__init__.py":
            continue
        digests[name], imported = _read_module(path, package)
        pending += imported
        if path.name == "__init__.py":
            digests |= _resource_digests(path.parent, package)
    return digests


def edited_modules(before: dict[str, str], script: str) -> list[str]:
    """The script's files that differ from these earlier `module_digests`."""
    now = module_digests(script)
    return sorted(name for name in before | now if before.get(name) != now.get(name))


@cache
def _read_module(path: Path, package: Path) -> tuple[str, list[Path]]:
    """The module's digest, and the files of the package that importing it runs."""
    parts = (package.name, *path.relative_to(package).with_suffix("").parts)
    outline_digest, imported = _parse(path, parts[:-1])
    stems = {
        "/".join(name[1:length])
        for name in [parts, *imported]
        if name[0] == package.name
        for length in range(2, len(name) + 1)
    }
    files = [package / f"{stem}{ending}" for stem in stems for ending in (".py", "/__init__.py")]
    files += [file for stem in stems if stem.endswith("/*") for file in package.glob(f"{stem}.py")]
    return outline_digest, [file for file in files if file.is_file()]


def _parse(path: Path, parent: tuple[str, ...]) -> tuple[str, list[Sequence[str]]]:
    """Remembered beside the bytecode, since parsing every module would slow each dry run."""
    source = path.read_bytes()
    key = hashlib.sha256(OWN_SOURCE + source).hexdigest()
    memo_file = path.parent / "__pycache__" / f"{path.stem}.fingerprint"
    memo = read_memo(memo_file)
    if memo.get("key") != key:
        tree = ast.parse(source, path)
        imported = list(_imported_names(tree, parent))
        memo = {"key": key, "digest": digest(_outline(tree)), "imported": imported}
        with suppress(OSError):
            write_memo(memo_file, memo)
    return memo["digest"], memo["imported"]


def _imported_names(tree: ast.AST, parent: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = parent[: len(parent) + 1 - node.level] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ((*start, *module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Call) and getattr(node.func, "id", None) == "import_module":
            yield from ((*name.split("."), "*") for name in ANY_MODULE.findall(ast.unparse(node)))


def _outline(node: Any) -> Any:
    """The syntax tree as JSON. Unlike `ast.dump`, it is the same on every Python version."""
    if isinstance(node, list):
        return [_outline(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        # Some versions pad a format string with empty pieces.
        pieces = [_outline(piece) for piece in node.values]
        return ["JoinedStr", [piece for piece in pieces if piece != "''"]]
    if isinstance(node, ast.AST):
        # Newer versions add fields, which are empty in code that older ones can read.
        fields = {name: _outline(value) for name, value in ast.iter_fields(node)}
        fields["is_lazy"] = fields.get("is_lazy") or None
        return [type(node).__name__, {k: v for k, v in fields.items() if v not in (None, [])}]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _resource_digests(folder: Path, package: Path) -> dict[str, str]:
    """Templates and styles that ship beside a subpackage's modules."""
    return {
        path.relative_to(package).as_posix(): digest(path.read_text("utf-8"))
        for path in folder.rglob("*")
        if path.suffix in RESOURCE_SUFFIXES and not path.name.startswith(".")
    }
