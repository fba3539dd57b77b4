"""Catalogues of pinned files."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

import lexgraft
from lexgraft.config.errors import describe, refusal
from lexgraft.config.sources import Pin, PinGroup
from lexgraft.config.yaml_files import read_yaml
from lexgraft.errors import UserError
from lexgraft.spec.names import look_up


def shipped_catalogues() -> dict[str, Path]:
    package = Path(lexgraft.__file__).parent
    project = package / "project" if (package / "project").is_dir() else package.parents[1]
    return {path.stem: path for path in sorted(project.glob("studies/sources/*.yaml"))}


def read_catalogue(name: str) -> list[PinGroup]:
    """A shipped catalogue by its name, or any by its path from the working folder."""
    is_path = name.lower().endswith((".yaml", ".yml"))
    path = Path(name).expanduser() if is_path else look_up(shipped_catalogues(), name, "sources")
    raw = read_yaml(path)
    try:
        return TypeAdapter(list[PinGroup]).validate_python(raw)
    except ValidationError as error:
        raise refusal(str(path), describe(error, raw)) from None


def read_pins(catalogues: list[str]) -> list[Pin]:
    pins: dict[str, Pin] = {}
    for name in catalogues:
        for group in read_catalogue(name):
            for pin in group.pins():
                if pins.setdefault(pin.path, pin).sha256 != pin.sha256:
                    raise UserError(f"sources: {pin.path} is pinned twice, with two checksums")
    return list(pins.values())
