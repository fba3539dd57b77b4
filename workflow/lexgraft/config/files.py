"""Settings that name data files and pretrained models.

A config gives paths, globs and names. The locator that is passed to validation turns them into
records with checksums, which a job reads back without one.
"""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Protocol
from urllib.parse import quote

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from lexgraft.config.base import Settings, as_list


def _codec_name(name: str) -> str:
    """One spelling for `latin-1`, `Latin1` and `ISO-8859-1`, so that they hash alike."""
    try:
        "a".encode(name)
    except LookupError, UnicodeError:
        raise ValueError(f"`{name}` is not an encoding such as latin-1, cp1252 or utf-16") from None
    return codecs.lookup(name).name


Encoding = Annotated[str, AfterValidator(_codec_name)]


class DataFile(Settings):
    path: Path
    """Where a job reads it. Its name says whether it is compressed."""
    sha256: str
    """Of the uncompressed content."""
    suffix: str
    """The format's, in lower case, with its dot and without that of a compression."""
    encoding: Encoding | None = None
    """UTF-8, if none is given."""
    inner: str | None = None
    """The file to read, if `path` is an archive. The checksum is then the archive's."""
    url: str | None = None
    member: str | None = None
    home: Path | None = None
    """For a file that has to be downloaded: where the user can put it instead."""
    credit: str | None = None
    licence: str | None = None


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
        return _locator(info).model(str(raw), (info.data or {}).get("revision"))


class Locates(Protocol):
    def files(self, source: Any) -> list[DataFile]: ...
    def model(self, name: str, revision: str | None) -> dict[str, Any]: ...
    def code_path(self, name: str) -> str: ...


@dataclass(frozen=True)
class Context:
    """Pydantic's `context` for a config: what an entry's own keys do not tell."""

    locator: Locates
    retrieval_tasks: Sequence[str] = ()


def is_file_record(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() >= {"path", "sha256", "suffix"}


def is_model_record(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() >= {"name", "path", "version"}


def is_long_form(value: Any, model: type[Settings]) -> bool:
    """Whether a value gives the model's settings, where files alone may stand for it."""
    if isinstance(value, dict):
        return "path" not in value and not value.keys().isdisjoint(model.model_fields)
    return isinstance(value, model)


def _locator(info: ValidationInfo) -> Locates:
    if not isinstance(info.context, Context):
        raise TypeError("paths and model names are resolved only with a `Context`")
    return info.context.locator


def _locate(item: Any, locator: Locates) -> list[DataFile]:
    if isinstance(item, dict) and "path" in item and item.get("encoding"):
        rest = {key: value for key, value in item.items() if key != "encoding"}
        return with_encoding(_locate(rest, locator), _codec_name(str(item["encoding"])))
    is_path = isinstance(item, dict) and item.keys() == {"path"}
    return locator.files(item["path"] if is_path else item)


def with_encoding(value: Any, encoding: str) -> Any:
    """A copy of some settings, in which the files that had no encoding have this one."""
    if isinstance(value, DataFile):
        return value.model_copy(update={"encoding": value.encoding or encoding})
    if isinstance(value, Settings):
        given = {name: getattr(value, name) for name in value.model_fields_set}
        return value.model_copy(update=with_encoding(given, encoding))
    if isinstance(value, dict):
        return {key: with_encoding(inner, encoding) for key, inner in value.items()}
    return [with_encoding(item, encoding) for item in value] if isinstance(value, list) else value


def _resolve_files(raw: Any, info: ValidationInfo) -> list[Any]:
    files: list[Any] = []
    faults = []
    for item in as_list(raw):
        try:
            is_record = isinstance(item, DataFile) or is_file_record(item)
            files += [item] if is_record else _locate(item, _locator(info))
        except ValueError as error:
            faults.append(str(error))
    # Reading a file twice would weigh it double, or put it in both train and a held-out split.
    counts = Counter(
        (file.home or file.path) / (file.inner or "")
        for file in files
        if isinstance(file, DataFile)
    )
    faults += [f"{path} is named twice" for path, count in counts.items() if count > 1][:1]
    if faults or not files:
        raise ValueError("\n".join(faults) or "the list is empty")
    return files


def _resolve_file(raw: Any, info: ValidationInfo) -> Any:
    files = _resolve_files(raw, info)
    if len(files) > 1:
        raise ValueError(f"expected one file, but this names {len(files)}")
    return files[0]


def _resolve_code(raw: Any, info: ValidationInfo) -> Any:
    return _resolve_file(_locator(info).code_path(raw) if isinstance(raw, str) else raw, info)


Files = Annotated[list[DataFile], BeforeValidator(_resolve_files)]
File = Annotated[DataFile, BeforeValidator(_resolve_file)]
CodeFile = Annotated[DataFile, BeforeValidator(_resolve_code)]


def identity(values: Any) -> Any:
    """Dumped settings without what does not decide a result: where files are and come from."""
    if is_file_record(values):
        decisive = {key: values.get(key) for key in ("sha256", "suffix", "encoding", "inner")}
        return {key: value for key, value in decisive.items() if value is not None}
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


# As `sha256sum` prints it.
CHECKSUM_LINE = re.compile(r"([0-9a-fA-F]{64}) [ *]?(.+)")


def _check_sha256(text: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text):
        raise ValueError(f"a SHA-256 has 64 hexadecimal digits, unlike `{text}`")
    return text.lower()


def _check_url(text: str) -> str:
    if not text.startswith(("https://", "http://", "hf://")):
        raise ValueError(f"`{text}` does not start with https://, http:// or hf://")
    return text


Url = Annotated[str, AfterValidator(_check_url)]


class Pin(Settings):
    """A file named by its checksum, written where a path would be."""

    path: str
    """Where the file is looked for first, plain or gzipped."""
    sha256: Annotated[str, AfterValidator(_check_sha256)]
    """Of the uncompressed file; of the member, if the address is an archive's."""
    url: Url | None = None
    """Where it is downloaded from otherwise."""
    member: str | None = None
    """The file's path within the zip or tar archive at `url`. Leading folders may be left out."""
    encoding: Encoding | None = None
    """Of a text file that is not UTF-8."""
    credit: str | None = None
    """Who made the data, for the cards of exported models."""
    licence: str | None = None
    """The terms of its use, likewise."""


class PinGroup(Settings):
    """An item of a catalogue: files with one origin."""

    credit: str
    """Who made the data."""
    licence: str
    """The terms of its use."""
    folder: str = ""
    """Where the files are looked for first."""
    url: Url | None = None
    """The address of the folder that holds the files, or with `members` of their archive."""
    members: str | None = None
    """The files' folder within the archive; `""` for its top."""
    encoding: Encoding | None = None
    """Of text files that are not UTF-8."""
    files: str
    """A line for each file, as `sha256sum` prints it: the checksum, then the name."""

    @field_validator("files")
    @classmethod
    def _check_lines(cls, files: str) -> str:
        lines = [line.strip() for line in files.splitlines() if line.strip()]
        for line in lines:
            if not CHECKSUM_LINE.fullmatch(line):
                raise ValueError(f"expected a SHA-256 and a file name, not `{line}`")
        return "\n".join(lines)

    def pins(self) -> Iterator[Pin]:
        for sha256, name in CHECKSUM_LINE.findall(self.files):
            url, member = self.url, None
            if self.members is not None:
                member = _join(self.members, name)
            elif url:
                url = _join(url, name if url.startswith("hf://") else quote(name))
            path = _join(self.folder, name)
            shared = self.model_dump(include={"encoding", "credit", "licence"})
            yield Pin(path=path, sha256=sha256, url=url, member=member, **shared)


def _join(folder: str, name: str) -> str:
    return f"{folder.rstrip('/')}/{name}" if folder else name
