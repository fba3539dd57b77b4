"""Download the files and models that dumped settings refer to."""

import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from xopen import xopen

from lexgraft.config.files import DataFile, PretrainedModel, referred_to
from lexgraft.errors import UserError
from lexgraft.spec.archives import open_archive
from lexgraft.store.checksums import Checksums, content_sha256

MOST_FILES_SHOWN = 5
BAD_DOWNLOAD = (OSError, ValueError, EOFError, zlib.error, tarfile.TarError, zipfile.BadZipFile)


def missing(values: Any) -> list[DataFile | PretrainedModel]:
    """What `fetch` would download. `values` may be one job's settings or a list of many."""
    items = {item.path: item for item in referred_to(values)}
    return [item for item in items.values() if not _is_there(item)]


def fetch(values: Any) -> None:
    by_url: dict[str, list[DataFile]] = defaultdict(list)
    faults = []
    for item in missing(values):
        if isinstance(item, DataFile) and item.url:
            by_url[item.url].append(item)
        elif isinstance(item, PretrainedModel) and item.hub_files:
            faults += _fetch_model(item)
        else:
            faults.append(f"{item.path} has gone since the study was planned")
    if by_url:
        faults += _fetch_files(by_url)
    if faults:
        hidden = len(faults) - MOST_FILES_SHOWN
        raise UserError(
            "\n".join(faults[:MOST_FILES_SHOWN] + [f"... and {hidden} more"] * (hidden > 0))
        )


def check_unchanged(values: Any, store: Path) -> None:
    """A queued job that read an edited file would keep its result under the old file's hash."""
    checksums = Checksums(store)
    for item in referred_to(values):
        if not _is_there(item):
            raise UserError(f"{item.path} is missing. Run the study again.")
        if not _is_as_planned(item, checksums):
            advice = "Delete it and run" if isinstance(item, DataFile) and item.url else "Run"
            raise UserError(f"{item.path} has changed since planning. {advice} the study again.")
    checksums.save()


def _is_as_planned(item: DataFile | PretrainedModel, checksums: Checksums) -> bool:
    try:
        if isinstance(item, DataFile):
            return checksums.of(item.path) == item.sha256
        return bool(item.hub_files) or checksums.of_model(item.path) == item.version
    except ValueError as error:
        raise UserError(str(error)) from error


def _is_there(item: DataFile | PretrainedModel) -> bool:
    if isinstance(item, DataFile):
        return item.path.is_file()
    return item.path.is_dir() and all((item.path / name).is_file() for name in item.hub_files)


def _fetch_model(model: PretrainedModel) -> list[str]:
    from lexgraft.store import hub

    try:
        hub.download_model(model.name, model.version, model.hub_files)
    except ValueError as error:
        return [str(error)]
    return []


def _fetch_files(by_url: dict[str, list[DataFile]]) -> list[str]:
    """One download serves all members of an archive. A host that is down is tried only once."""
    # Imported late: most calls have nothing to download.
    from tqdm import tqdm

    from lexgraft.store import http, hub

    faults, received = [], 0
    unreachable: dict[str, str] = {}

    def show(size: int) -> None:
        nonlocal received
        received += size
        bar.set_postfix_str(f"{received / 1e6:.1f} MB", refresh=False)
        bar.update(0)

    def download(url: str, folder: Path) -> Path:
        if url.startswith("hf://"):
            return hub.download_dataset_file(url, folder / "hub")
        http.download(session, url, folder / "download", show)
        return folder / "download"

    total = sum(map(len, by_url.values()))
    options: Any = {"unit": "file", "mininterval": 1, "miniters": 0}
    with http.new_session() as session, tqdm(desc="Downloading", total=total, **options) as bar:
        for url, files in by_url.items():
            host = urlsplit(url).netloc
            try:
                if host in unreachable:
                    raise ConnectionError(unreachable[host])
                _fetch_address(url, files, download)
                bar.update(len(files))
            except http.ServerBusy as error:
                raise UserError(
                    f"{error}. Wait and run again: {bar.n:,} of {total:,} files have arrived, "
                    "and are kept."
                ) from error
            except BAD_DOWNLOAD as error:
                if isinstance(error, ConnectionError):
                    unreachable[host] = str(error)
                faults += [_advice(file, error) for file in files if not file.path.is_file()]
    return faults


def _fetch_address(url: str, files: list[DataFile], download: Callable[[str, Path], Path]) -> None:
    downloads = files[0].path.parents[1]
    downloads.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=downloads, prefix=".")))
        whole = download(url, folder)
        if any(file.member for file in files):
            _, open_member = stack.enter_context(open_archive(whole))
        for file in files:
            with open_member(file.member) if file.member else whole.open("rb") as source:
                _publish(source, file, folder / "unpacked")


def _advice(file: DataFile, error: Exception) -> str:
    origin = f"{file.member} in {file.url}" if file.member else file.url
    return (
        f"Could not get {file.path.name} from {origin}: {error}. "
        f"You can put the file at {file.home} yourself, plain or gzipped."
    )


def _publish(source: Any, file: DataFile, unpacked: Path) -> None:
    """Only a file with the pinned checksum leaves the temporary folder."""
    try:
        with xopen(source, "rb", threads=0) as content, unpacked.open("wb") as stream:
            shutil.copyfileobj(content, stream)
    except Exception as error:  # Each decompressor has an error class of its own.
        raise ValueError(f"it cannot be unpacked ({error})") from error
    if (found := content_sha256(unpacked)) != file.sha256:
        raise ValueError(f"its SHA-256 is {found}, not the pinned {file.sha256}, so it was deleted")
    file.path.parent.mkdir(exist_ok=True)
    unpacked.replace(file.path)
