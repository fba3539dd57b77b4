"""Settings that name data files and pretrained models.

A config gives paths, globs and names. Validation turns them into records with checksums, which a
job reads back without touching the disk.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo, model_validator

from lexgraft.config.base import Settings, as_list


class DataFile(Settings):
    path: Path
    """Where a job reads it. Gzipped if the name ends in `.gz`."""
    sha256: str
    """Of the uncompressed content."""
    suffix: str
    """The format's, in lower case, with its dot and without `.gz`."""
    url: str | None = None
    member: str | None = None
    home: Path | None = None
    """For a file that has to be downloaded: where the user can put it instead."""


class PretrainedModel(Settings):
    name: str
    """As the config gives it."""
    path: Path
    """The folder to load, once fetched."""
    version: str
    """The commit of a Hub model, or a checksum of a folder's files."""
    hub_files: list[str] = []
    """What to download. Empty for a local folder."""
    config: dict[str, Any] = {}
    """The model's `config.json`, for cost estimates."""

    @model_validator(mode="before")
    @classmethod
    def _resolve(cls, raw: Any, info: ValidationInfo) -> Any:
        if isinstance(raw, cls) or is_model_record(raw):
            return raw
        if not isinstance(raw, str | Path):
            raise ValueError("expected the name of a model on the Hub, or a folder")
        return _locator().model(str(raw), (info.data or {}).get("revision"))


def is_file_record(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() >= {"path", "sha256", "suffix"}


def is_model_record(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() >= {"name", "path", "version"}


def _locator() -> Any:
    # Imported late: jobs read records, and should not pay for loading what makes them.
    from lexgraft.store.locating import current_locator

    return current_locator()


def _resolve_files(raw: Any) -> list[Any]:
    files: list[Any] = []
    faults = []
    for item in as_list(raw):
        try:
            is_record = isinstance(item, DataFile) or is_file_record(item)
            files += [item] if is_record else _locator().files(item)
        except ValueError as error:
            faults.append(str(error))
    # Reading a file twice would weigh it double, or put it in both train and a held-out split.
    counts = Counter(file.home or file.path for file in files if isinstance(file, DataFile))
    faults += [f"{path} is named twice" for path, count in counts.items() if count > 1][:1]
    if faults or not files:
        raise ValueError("\n".join(faults) or "the list is empty")
    return files


def _resolve_file(raw: Any) -> Any:
    files = _resolve_files(raw)
    if len(files) > 1:
        raise ValueError(f"expected one file, but this names {len(files)}")
    return files[0]


def _resolve_code(raw: Any) -> Any:
    return _resolve_file(_locator().code_path(raw) if isinstance(raw, str) else raw)


Files = Annotated[list[DataFile], BeforeValidator(_resolve_files)]
File = Annotated[DataFile, BeforeValidator(_resolve_file)]
CodeFile = Annotated[DataFile, BeforeValidator(_resolve_code)]


def identity(values: Any) -> Any:
    """Dumped settings without what does not decide a result: where files are and come from."""
    if is_file_record(values):
        return {"sha256": values["sha256"], "suffix": values["suffix"]}
    if is_model_record(values):
        return {"version": values["version"]}
    if isinstance(values, dict):
        return {key: identity(value) for key, value in values.items()}
    if isinstance(values, list | tuple):
        return [identity(value) for value in values]
    return values


def referred_to(values: Any) -> Iterator[DataFile | PretrainedModel]:
    """Every file and model in dumped settings."""
    if is_file_record(values):
        yield DataFile.model_validate(values)
    elif is_model_record(values):
        yield PretrainedModel.model_validate(values)
    elif isinstance(values, dict | list | tuple):
        for value in values.values() if isinstance(values, dict) else values:
            yield from referred_to(value)
