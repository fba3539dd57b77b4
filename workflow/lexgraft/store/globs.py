"""Match globs against files that are not on the disk."""

from fnmatch import fnmatchcase
from pathlib import PurePath


def glob_matches(path: PurePath, pattern: PurePath) -> bool:
    """As `glob.glob` would: `*` stays within one folder and `**` spans any number."""
    return _parts_match(path.parts, pattern.parts)


def _parts_match(parts: tuple[str, ...], pattern: tuple[str, ...]) -> bool:
    if not parts or not pattern:
        return not parts and not pattern
    hidden = parts[0].startswith(".") and not pattern[0].startswith(".")
    if pattern[0] == "**":
        rest = pattern[1:] or ("*",)
        return _parts_match(parts, rest) or (not hidden and _parts_match(parts[1:], pattern))
    return not hidden and fnmatchcase(parts[0], pattern[0]) and _parts_match(parts[1:], pattern[1:])
