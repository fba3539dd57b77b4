"""Download the files and models that dumped settings refer to."""

import gzip
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lexgraft.config.files import DataFile, PretrainedModel, referred_to
from lexgraft.errors import UserError
from lexgraft.store.checksums import Checksums, content_sha256

TIMEOUT_SECONDS = 60
ATTEMPTS = 3
GZIP_MAGIC = b"\x1f\x8b"
MOST_FILES_SHOWN = 5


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
    unreachable: dict[str, str] = {}
    for url, files in by_url.items():
        faults += _fetch_files(url, files, unreachable)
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


def _fetch_files(url: str, files: list[DataFile], unreachable: dict[str, str]) -> list[str]:
    """One download serves all members of an archive. A host that is down is tried only once."""
    host = urlsplit(url).netloc
    downloads = files[0].path.parents[1]
    try:
        if host in unreachable:
            raise ConnectionError(unreachable[host])
        downloads.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=downloads, prefix=".") as folder:
            download = _download(url, Path(folder))
            for file in files:
                _publish(download, file, Path(folder, "unpacked"))
    except (
        OSError,
        ValueError,
        EOFError,
        zlib.error,
        tarfile.TarError,
        zipfile.BadZipFile,
    ) as error:
        if isinstance(error, ConnectionError):
            unreachable[host] = str(error)
        return [_advice(file, error) for file in files if not file.path.is_file()]
    return []


def _advice(file: DataFile, error: Exception) -> str:
    origin = f"{file.member} in {file.url}" if file.member else file.url
    return (
        f"Could not get {file.path.name} from {origin}: {error}. "
        f"You can put the file at {file.home} yourself, plain or gzipped."
    )


def _download(url: str, folder: Path) -> Path:
    # Imported late: most calls have nothing to download.
    import requests

    from lexgraft.store import hub

    if url.startswith("hf://"):
        return hub.download_dataset_file(url, folder / "hub")
    target = folder / "download"
    retries = requests.adapters.Retry(
        ATTEMPTS - 1, backoff_factor=0.2, status_forcelist=(429, 502, 503)
    )
    try:
        with requests.Session() as session, target.open("wb") as stream:
            session.mount(url, requests.adapters.HTTPAdapter(max_retries=retries))
            response = session.get(url, stream=True, timeout=TIMEOUT_SECONDS)
            if not response.ok:
                raise ValueError(f"the server answered {response.status_code} {response.reason}")
            stream.writelines(response.iter_content(2**20))
    except (requests.ConnectionError, requests.Timeout) as error:
        raise ConnectionError("no connection to the server") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise ValueError("the download broke off") from error
    return target


def _publish(download: Path, file: DataFile, unpacked: Path) -> None:
    """Only a file with the pinned checksum leaves the temporary folder."""
    _unpack(download, file.member, unpacked)
    if (found := content_sha256(unpacked)) != file.sha256:
        raise ValueError(f"its SHA-256 is {found}, not the pinned {file.sha256}, so it was deleted")
    file.path.parent.mkdir(exist_ok=True)
    unpacked.replace(file.path)


def _unpack(download: Path, member: str | None, target: Path) -> None:
    """Members are streamed to `target`, so the paths in an archive are never written to."""
    with ExitStack() as stack:
        source: Any
        if not member:
            source = stack.enter_context(download.open("rb"))
        elif zipfile.is_zipfile(download):
            zipped = stack.enter_context(zipfile.ZipFile(download))
            source = zipped.open(_full_name(member, zipped.namelist()))
        elif tarfile.is_tarfile(download):
            tarred = stack.enter_context(tarfile.open(download))
            names = [entry.name for entry in tarred if entry.isfile()]
            source = tarred.extractfile(_full_name(member, names))
        else:
            raise ValueError("it is neither a zip nor a tar archive")
        if source.peek(2).startswith(GZIP_MAGIC):
            source = stack.enter_context(gzip.open(source))
        with target.open("wb") as stream:
            shutil.copyfileobj(source, stream)


def _full_name(member: str, names: list[str]) -> str:
    """Archives often wrap their files in a folder, which a pin may leave out."""
    matches = [name for name in names if f"/{name}".endswith(f"/{member}")]
    if not matches:
        raise ValueError("the archive has no such file")
    return min(matches, key=len)
