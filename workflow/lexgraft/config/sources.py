"""Pinned files, one by one and in catalogues."""

import re
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator, field_validator

from lexgraft.config.base import Settings
from lexgraft.config.files import Encoding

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
            yield Pin(path=path, sha256=sha256, url=url, member=member, encoding=self.encoding)


def _join(folder: str, name: str) -> str:
    return f"{folder.rstrip('/')}/{name}" if folder else name
