"""What a config and the readers agree on about the user's files."""

from typing import Any

MIDI_SUFFIXES = {".mid", ".midi"}
SHEET_SUFFIXES = {".xlsx", ".xls", ".ods"}
CODE_SUFFIXES = {".py", ".java", ".c", ".h", ".cc", ".cpp", ".cs", ".js", ".ts", ".go", ".rs"}


def spell(value: Any) -> Any:
    """YAML reads the labels `0` and `true` as a number and a flag; in a file they are text."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value
