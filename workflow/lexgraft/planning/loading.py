"""Read a config file into a study, with the catalogues of pinned files that it names."""

from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from lexgraft.config.errors import describe, raw_section, refusal, undefined_names
from lexgraft.config.files import Context, Pin, PinGroup
from lexgraft.config.study import Places, Study
from lexgraft.config.yaml_files import read_yaml
from lexgraft.errors import UserError
from lexgraft.spec.names import look_up
from lexgraft.store.fingerprint import PROJECT
from lexgraft.store.locating import Locator


def load_study(path: Path, overrides: dict[str, Any] | None = None) -> Study:
    """`overrides` are those of `--config`: laid over the file, mapping by mapping."""
    raw = read_yaml(path)
    if not isinstance(raw, dict):
        raise UserError(f"{path}: expected keys such as `study`, `languages` and `encoders`")
    return parse_study(_merged(raw, overrides or {}), str(path), path.parent)


def parse_study(raw: dict[str, Any], origin: str = "the config", folder: Path = Path()) -> Study:
    """`folder` is the config file's."""
    undefined = list(undefined_names(raw))
    try:
        with closing(_locator(raw, folder)) as locator:
            study = Study.model_validate(raw, context=Context(locator, retrieval_tasks(raw)))
    except ValidationError as error:
        raise refusal(origin, describe(error, raw) + undefined) from None
    if undefined:
        raise refusal(origin, undefined)
    return study


def _locator(raw: dict[str, Any], folder: Path) -> Locator:
    given = {key: raw[key] for key in Places.model_fields if raw.get(key) is not None}
    places = Places.model_validate(given)
    catalogues = [
        str(folder / name) if (folder / name).is_file() and not Path(name).exists() else name
        for name in places.sources
    ]
    return Locator(places.data_dir, places.store_dir, read_pins(catalogues), folder)


def retrieval_tasks(raw: dict[str, Any]) -> list[str]:
    tasks = raw_section(raw, "tasks")
    return [name for name in tasks if raw_section(tasks, name).get("type") == "retrieval"]


def _merged(base: Any, override: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: _merged(base.get(key), value) for key, value in override.items()}


def shipped_catalogues() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PROJECT.glob("studies/sources/*.yaml"))}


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
