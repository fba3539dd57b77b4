"""Turn the paths, globs and model names of a config into records with checksums."""

import glob
import os
import tarfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import ValidationError

from lexgraft.config.errors import describe
from lexgraft.config.files import DataFile, Pin
from lexgraft.spec.archives import ARCHIVES, format_suffix, open_archive, unpacked_name
from lexgraft.spec.names import near_match
from lexgraft.store import hub
from lexgraft.store.checksums import Checksums, model_files, read_memo
from lexgraft.store.globs import glob_matches


class Locator:
    def __init__(
        self,
        data_dir: Path,
        store: Path | None,
        pins: Sequence[Pin] = (),
        config_dir: Path = Path(),
    ) -> None:
        self.config_dir = config_dir.resolve()
        self.data_dir = data_dir.resolve()
        self.store = store.resolve() if store else None
        self.pins = {_plain(self._absolute(pin.path)): pin for pin in pins}
        self.checksums = Checksums(self.store)
        self._answers: dict[tuple[Any, ...], Any] = {}

    def close(self) -> None:
        self.checksums.save()

    def files(self, source: Any) -> list[DataFile]:
        """The files that a path, glob, address or inline pin names, and those in archives."""
        member = None
        if isinstance(source, dict) and source.keys() == {"path", "member"}:
            source, member = source["path"], str(source["member"])
        files = self._named(source)
        if member is None and all(file.suffix not in ARCHIVES for file in files):
            return files
        return [inner for file in files for inner in self._once(_within, file, member)]

    def _named(self, source: Any) -> list[DataFile]:
        if isinstance(source, str | Path) and source:
            return self._once(self._files, str(source))
        if isinstance(source, dict) and source.keys() & Pin.model_fields.keys():
            return [self._once(self._pinned, _as_pin(source))]
        keys = f", not the keys {', '.join(source)}" if isinstance(source, dict) and source else ""
        raise ValueError(f"expected a path, a glob, a pinned source or a list of them{keys}")

    def code_path(self, name: str) -> str:
        """Code may be with the data, but is mostly kept with the config."""
        for folder in (self.config_dir, Path.cwd()):
            if (folder / name).is_file() and not _on_disk(self._absolute(name)):
                return str(folder / name)
        return name

    def model(self, name: str, revision: str | None) -> dict[str, Any]:
        return self._once(self._model, name, revision)

    def _once(self, find: Callable[..., Any], *arguments: Any) -> Any:
        """A sweep asks for the same path thousands of times, and so meets the same fault."""
        key = (find.__name__, *arguments)
        if key not in self._answers:
            try:
                self._answers[key] = find(*arguments)
            except (ValueError, OSError) as error:
                self._answers[key] = str(error)
        answer = self._answers[key]
        if isinstance(answer, str):
            raise ValueError(answer)
        return answer

    def _absolute(self, path: str) -> Path:
        return Path(os.path.normpath(self.data_dir / Path(path).expanduser()))

    def _files(self, pattern: str) -> list[DataFile]:
        if pattern.startswith("hf://"):
            return [self._pinned(pin) for pin in hub.dataset_pins(pattern, self.store)]
        if "://" in pattern:
            raise ValueError(f"an address needs a pin: {{path: ..., url: {pattern}, sha256: ...}}")
        path = self._absolute(pattern)
        # Tried as a plain name first, since a name may have brackets in it.
        if _plain(path) in self.pins or _on_disk(path):
            return [self._file(path)]
        if paths := self._matches(pattern):
            return [self._file(match) for match in paths]
        if path.is_dir():
            raise ValueError(f"{path} is a folder. For the files in it, write `{Path(pattern)}/*`")
        if glob.has_magic(pattern):
            raise ValueError(
                f"`{pattern}` matches no file (relative paths start at {self.data_dir})"
            )
        nearby = [*path.parent.glob("*"), *(pin for pin in self.pins if pin.parent == path.parent)]
        match = near_match(path.name, (other.name for other in nearby))
        raise ValueError(
            f"there is no file {path}" + (f". Did you mean `{match}`?" if match else "")
        )

    def _matches(self, pattern: str) -> list[Path]:
        """In one order, whether the files are plain, gzipped or still to be downloaded."""
        pattern = str(_plain(Path(pattern).expanduser()))
        found = {
            self._absolute(name)
            for form in (pattern, f"{pattern}.gz")
            for name in glob.glob(form, root_dir=self.data_dir, recursive=True)  # noqa: PTH207
        }
        paths: dict[Path, Path] = {}
        for path in sorted(path for path in found if not path.is_dir()):
            twin = paths.setdefault(_plain(path), path)
            if twin != path and self.checksums.of(twin) != self.checksums.of(path):
                raise ValueError(f"{twin} and {path.name} differ. Remove or rename one of them")
        whole = Path(os.path.normpath(Path(glob.escape(str(self.data_dir)), pattern)))
        paths |= {path: path for path in self.pins if glob_matches(path, whole)}
        return [paths[plain] for plain in sorted(paths)]

    def _file(self, path: Path) -> DataFile:
        if pin := self.pins.get(_plain(path)):
            return self._pinned(pin)
        path = _on_disk(path) or path
        return DataFile(path=path, sha256=self.checksums.of(path), suffix=format_suffix(path))

    def _pinned(self, pin: Pin) -> DataFile:
        home = self._absolute(pin.path)
        record: dict[str, Any] = pin.model_dump(include={"sha256", "encoding", "credit", "licence"})
        record["suffix"] = format_suffix(home)
        if path := _on_disk(home):
            if (found := self.checksums.of(path)) != pin.sha256:
                raise ValueError(
                    f"{path} is not the pinned file: uncompressed, its SHA-256 is {found}, "
                    f"not {pin.sha256}. Move it away, or change the pin"
                )
            return DataFile(path=path, **record)
        if not pin.url:
            raise ValueError(f"there is no file {home}, and its pin has no address to get it from")
        path = (self.store or self.data_dir) / "downloads" / pin.sha256 / unpacked_name(home).name
        return DataFile(path=path, url=pin.url, member=pin.member, home=home, **record)

    def _model(self, name: str, revision: str | None) -> dict[str, Any]:
        folder = self._absolute(name)
        if not folder.is_dir():
            if not hub.is_repository_name(name):
                raise ValueError(f"there is no folder {folder}")
            return hub.model_record(name, revision, self.store)
        if revision:
            raise ValueError(f"{folder} is a folder, which has no `revision`")
        hub.require_safetensors(str(folder), model_files(folder))
        return {
            "name": name,
            "path": folder,
            "version": self.checksums.of_model(folder),
            "config": read_memo(folder / "config.json"),
        }


def _within(file: DataFile, member: str | None) -> list[DataFile]:
    """An archive's only file, or those that the glob `member` matches at any depth."""
    if file.suffix not in ARCHIVES and member is None:
        return [file]
    if file.url:
        raise ValueError(f"{file.url} is an archive. Pin the file within it, with `member`")
    try:
        with open_archive(file.path) as (names, _):
            # Such names are what macOS adds to an archive.
            paths = sorted(path for path in map(PurePosixPath, names) if path.name[0] != ".")
    except (ValueError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise ValueError(f"cannot read {file.path}: {error}") from error
    chosen = [path for path in paths if path.match(member or "*")]
    if not chosen or (member is None and len(chosen) > 1):
        raise ValueError(
            f"{file.path} holds {', '.join(map(str, paths[:10])) or 'no file'}. Say what to read, "
            f"as in `{{path: {file.path.name}, member: NAME}}`, where NAME may be a glob"
        )
    return [
        file.model_copy(update={"inner": str(path), "suffix": format_suffix(path)})
        for path in chosen
    ]


def _as_pin(raw: dict[str, Any]) -> Pin:
    try:
        return Pin.model_validate(raw)
    except ValidationError as error:
        which = f"the pin of {raw['path']}" if "path" in raw else "a pin"
        faults = (f"in {which}, {fault}" for fault in describe(error, raw))
        raise ValueError("\n".join(faults)) from None


def _plain(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _on_disk(path: Path) -> Path | None:
    forms = (path, _plain(path), Path(f"{path}.gz"))
    return next((form for form in forms if form.is_file()), None)
