"""The folder of finished artifacts, each at `<stage>/<name>-<digest>`, and of unfinished work."""

import filecmp
import itertools
import os
import re
import shutil
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lexgraft.config.jobs import Role
from lexgraft.errors import UserError
from lexgraft.store.checksums import Checksums
from lexgraft.store.integrity import is_intact, users_files
from lexgraft.store.job import Job
from lexgraft.store.manifest import MANIFEST, Manifest, read_manifest

STAGES = ("corpus", "pretrain", "embed", "finetune", "swap", "probe", "export")
ARTIFACT_NAME = re.compile(r".+-[0-9a-f]{12}")
WORK_ENTRY = re.compile(r"attempt\.json|forced|output|scratch|(replaced|deleted)-[0-9a-f]{32}")
"""A job's work folder holds one of these from its first write."""


def digest_of(artifact: str) -> str:
    return artifact.rpartition("-")[2]


@dataclass(frozen=True)
class Artifact:
    folder: Path
    manifest: Manifest

    @property
    def id(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    @property
    def checksum(self) -> str:
        return self.manifest["checksum"]

    def was_made_from(self, inputs: dict[Role, Artifact]) -> bool:
        recorded = {role: entry["checksum"] for role, entry in self.manifest["upstream"].items()}
        return recorded == {role: artifact.checksum for role, artifact in inputs.items()}


@dataclass(frozen=True)
class Store:
    root: Path

    def folders(self, stages: Iterable[str] = STAGES) -> dict[str, Path]:
        """Published artifacts by digest."""
        return {
            digest_of(folder.name): folder
            for stage in stages
            if (self.root / stage).is_dir()
            for folder in (self.root / stage).iterdir()
            if ARTIFACT_NAME.fullmatch(folder.name)
        }

    def work_folders(self) -> dict[str, Path]:
        """Unfinished work by digest."""
        return {
            folder.name: folder
            for folder in self.unfinished.glob("[0-9a-f]" * 12 + "/")
            if any(WORK_ENTRY.fullmatch(entry.name) for entry in folder.glob("*"))
        }

    def locate(self, job_id: str) -> Path:
        """Where the job's artifact is, under whichever name, or else where it will be."""
        folder = self.root / job_id
        if folder.exists():
            return folder
        return self.folders([folder.parent.name]).get(digest_of(job_id), folder)

    def open(self, folder: Path) -> Artifact | None:
        """The artifact, unless it is missing, has changed or awaits a forced rerun."""
        if not (folder / MANIFEST).exists() or self.forced_flag(digest_of(folder.name)).exists():
            return None
        manifest = read_manifest(folder)
        return Artifact(folder, manifest) if is_intact(folder, manifest, self._sha256) else None

    def open_inputs(self, job_id: str, sources: dict[Role, str]) -> dict[Role, Artifact]:
        inputs = {}
        for role, source in sources.items():
            artifact = self.open(self.locate(source))
            if artifact is None:
                raise UserError(
                    f"{job_id} needs {source}, which has changed or left the store. Run again"
                )
            inputs[role] = artifact
        return inputs

    def _sha256(self, path: Path) -> str:
        try:
            return self._checksums.of(path.absolute())
        except ValueError as error:
            raise UserError(str(error)) from None

    @cached_property
    def _checksums(self) -> Checksums:
        return Checksums(self.root.absolute(), "artifacts")

    def finished(self, jobs: Iterable[Job]) -> dict[str, Artifact]:
        """By digest, the artifacts that were made from what the store now holds upstream."""
        folders = self.folders()
        found: dict[str, Artifact] = {}
        for job in jobs:
            upstream = {role: source.digest for role, source in job.inputs.items()}
            if job.digest in folders and all(digest in found for digest in upstream.values()):
                artifact = self.open(folders[job.digest])
                inputs = {role: found[digest] for role, digest in upstream.items()}
                if artifact and artifact.was_made_from(inputs):
                    found[job.digest] = artifact
        self._checksums.save()
        return found

    @property
    def unfinished(self) -> Path:
        return self.root / ".work"

    def work_folder(self, digest: str) -> Path:
        return self.unfinished / digest

    def lock_file(self, digest: str) -> Path:
        return self.root / ".locks" / digest

    def forced_flag(self, digest: str) -> Path:
        return self.work_folder(digest) / "forced"

    def force(self, digest: str) -> None:
        """Have the job recomputed from its start. This outlives a kill of the run that asked."""
        self.work_folder(digest).mkdir(parents=True, exist_ok=True)
        self.forced_flag(digest).write_text(uuid.uuid4().hex)

    def publish(self, output: Path, job_id: str) -> None:
        """Move a job's output into place, in one step. The caller holds the job's lock."""
        folder, digest = self.locate(job_id), digest_of(job_id)
        for earlier in [folder, *self._replaced(digest)]:
            _carry_over(earlier, output)
        for path in output.rglob("*"):
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    os.fsync(file.fileno())
        folder.parent.mkdir(parents=True, exist_ok=True)
        self._set_aside(folder, digest, "replaced")
        output.rename(folder)
        self.forced_flag(digest).unlink(missing_ok=True)
        self.delete(digest, None)

    def users_files(self, digest: str, folder: Path | None) -> list[Path]:
        """What `delete` would remove although lexgraft did not write it."""
        folders = filter(None, [folder, *self._replaced(digest)])
        return [one / name for one in folders for name in itertools.chain(*users_files(one))]

    def delete(self, digest: str, folder: Path | None) -> None:
        """Remove an artifact and the job's unfinished work. The caller holds the job's lock."""
        for one in filter(None, [folder, *self._replaced(digest)]):
            self._set_aside(one, digest, "deleted")
        remove_folder(self.work_folder(digest))

    def _replaced(self, digest: str) -> list[Path]:
        """Whole artifacts, which a publication that was broken off leaves behind."""
        return list(self.work_folder(digest).glob("replaced-*"))

    def _set_aside(self, folder: Path, digest: str, state: str) -> None:
        """Deleting in place could be broken off and leave half an artifact."""
        if folder.exists():
            self.work_folder(digest).mkdir(parents=True, exist_ok=True)
            folder.rename(self.work_folder(digest) / f"{state}-{uuid.uuid4().hex}")


def upstream_entries(inputs: dict[Role, Artifact]) -> dict[Role, dict[str, str]]:
    """The manifest's `upstream`."""
    return {role: {"id": found.id, "checksum": found.checksum} for role, found in inputs.items()}


def share_files(folder: Path) -> None:
    """safetensors writes for the owner alone. The folder's mode is what the umask allows."""
    mode = folder.stat().st_mode & 0o666
    for path in folder.rglob("*"):
        if path.is_file():
            with suppress(PermissionError):  # Some file systems have no modes.
                path.chmod(mode)


def link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, target, follow_symlinks=False)


def _carry_over(earlier: Path, output: Path) -> None:
    """Keep the user's files from the artifact that `output` replaces, beside the job's own."""
    for name in itertools.chain(*users_files(earlier)):
        source = earlier / name
        for ending in itertools.chain([""], (f".yours{copy or ''}" for copy in itertools.count())):
            target = output / f"{name}{ending}"
            if not os.path.lexists(target):
                link_or_copy(source, target)
                break
            if source.is_file() and filecmp.cmp(source, target, shallow=False):
                break


def remove_folder(folder: Path) -> None:
    # NFS keeps a stub for each file that is still open, so the last step may fail harmlessly.
    shutil.rmtree(folder, ignore_errors=True)
