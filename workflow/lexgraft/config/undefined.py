"""Find the names that a config uses and does not define.

This reads the raw config, so that these faults are listed together with all the others.
"""

from collections.abc import Iterator
from typing import Any

from lexgraft.config.base import as_list
from lexgraft.spec.names import undefined

STAGE_SECTIONS = ("encoders", "embeddings", "finetuning", "probes")
SECTION_BY_KEY = {
    "language": "languages",
    "languages": "languages",
    "task": "tasks",
    "tasks": "tasks",
    "encoders": "encoders",
    "lexicons": "embeddings",
    "gap": "tasks",
}


def undefined_names(raw: dict[str, Any]) -> Iterator[str]:
    defined = {
        section: [*raw_section(raw, section)] for section in ("languages", "tasks", *STAGE_SECTIONS)
    }
    for task in raw_section(raw, "tasks").values():
        defined["languages"] += raw_section(task, "data")
    for section in STAGE_SECTIONS:
        for name, entry in raw_section(raw, section).items():
            for key, target in SECTION_BY_KEY.items():
                if key in raw_section(entry, "sweep"):
                    yield from _check(
                        entry["sweep"][key], defined[target], f"{section}.{name}.sweep.{key}"
                    )
                elif isinstance(entry, dict):
                    yield from _check(entry.get(key), defined[target], f"{section}.{name}.{key}")
    compared = defined["encoders"] + defined["embeddings"] + defined["finetuning"]
    yield from _check(raw_section(raw, "report").get("baseline"), compared, "report.baseline")


def raw_section(value: Any, key: str) -> dict[str, Any]:
    part = value.get(key) if isinstance(value, dict) else None
    return part if isinstance(part, dict) else {}


def _check(names: Any, defined: list[str], key_path: str) -> Iterator[str]:
    for name in as_list(names):
        if isinstance(name, list):
            yield from _check(name, defined, key_path)
        elif isinstance(name, str) and name not in defined:
            yield undefined(name, defined, key_path)
