"""The folder of finished artifacts, each at `<stage>/<name>-<digest>`, and of unfinished work."""

import os
import shutil
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lexgraft.study.job import Job
from lexgraft.study.manifest import MANIFEST, Manifest, is_complete, read_manifest

STAGES = ("corpus", "pretrain", "embed", "finetune", "swap", "probe")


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

    def was_made_from(self, inputs: dict[str, "Artifact"]) -> bool:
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
        }

    def locate(self, job_id: str) -> Path:
        """Where the job's artifact is, under whichever name, or else where it will be."""
        folder = self.root / job_id
        if folder.exists():
            return folder
        return self.folders([folder.parent.name]).get(digest_of(job_id), folder)

    def open(self, folder: Path) -> Artifact | None:
        """The artifact, unless it is missing, incomplete or awaits a forced rerun."""
        if not (folder / MANIFEST).exists() or self.forced_flag(digest_of(folder.name)).exists():
            return None
        manifest = read_manifest(folder)
        return Artifact(folder, manifest) if is_complete(folder, manifest) else None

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
        for path in output.rglob("*"):
            if path.is_file():
                with path.open("rb") as file:
                    os.fsync(file.fileno())
        folder = self.locate(job_id)
        folder.parent.mkdir(parents=True, exist_ok=True)
        digest = digest_of(job_id)
        self._set_aside(folder, digest)
        output.rename(folder)
        self.forced_flag(digest).unlink(missing_ok=True)
        remove_folder(self.work_folder(digest))

    def delete(self, digest: str, folder: Path | None) -> None:
        """Remove an artifact and the job's unfinished work. The caller holds the job's lock."""
        if folder:
            self._set_aside(folder, digest)
        remove_folder(self.work_folder(digest))

    def _set_aside(self, folder: Path, digest: str) -> None:
        """Deleting in place could be broken off and leave half an artifact."""
        if folder.exists():
            self.work_folder(digest).mkdir(parents=True, exist_ok=True)
            folder.rename(self.work_folder(digest) / f"replaced-{uuid.uuid4().hex}")


def remove_folder(folder: Path) -> None:
    # NFS keeps a stub for each file that is still open, so the last step may fail harmlessly.
    shutil.rmtree(folder, ignore_errors=True)
