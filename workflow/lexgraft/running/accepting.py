"""Keep finished jobs across a change of lexgraft's code, by giving them their new names."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import UTC, datetime

from lexgraft.config.jobs import Role
from lexgraft.planning.plan import job_digest
from lexgraft.running.locks import holding
from lexgraft.running.planned import PlannedStudy
from lexgraft.store.artifacts import (
    Artifact,
    Store,
    digest_of,
    link_or_copy,
    remove_folder,
    share_files,
    upstream_entries,
)
from lexgraft.store.fingerprint import code_fingerprint, edited_modules
from lexgraft.store.integrity import verify
from lexgraft.store.job import Job
from lexgraft.store.manifest import MANIFEST, Manifest, own_manifest, write_json

UNORDERED = {"tokenizer"}
"""Scripts whose inputs are ordered by their hashes, which a change of code shuffles."""

Build = tuple[Artifact, dict[Role, str]]
"""An artifact that a job could be, and by role the checksums that its inputs must then have."""


def acceptable(planned: PlannedStudy, stages: Collection[str]) -> dict[str, Artifact]:
    """By digest, earlier artifacts for the pending jobs of these stages and for their inputs."""
    if not planned.pending:
        return {}
    builds = _builds(planned)
    chosen = dict(planned.finished)

    def choose(job: Job, checksum: str | None, picks: dict[str, Artifact]) -> bool:
        """Add the job's newest build that fits all earlier choices to `picks`, with its inputs."""
        if known := chosen.get(job.digest) or picks.get(job.digest):
            return checksum in (None, known.checksum)
        for artifact, inputs in builds[job.digest]:
            tried = dict(picks)
            if checksum in (None, artifact.checksum) and all(
                choose(job.inputs[role], wanted, tried) for role, wanted in inputs.items()
            ):
                picks |= tried | {job.digest: artifact}
                return True
        return False

    for job in planned.pending:
        picks: dict[str, Artifact] = {}
        if job.stage in stages and choose(job, None, picks):
            chosen |= picks
    return {
        job.digest: chosen[job.digest]
        for job in planned.pending
        if job.digest in chosen and digest_of(chosen[job.digest].id) != job.digest
    }


def accept(job: Job, earlier: Artifact, store: Store) -> None:
    """Publish `earlier`'s files as the job's artifact. Its inputs are in the store by now."""
    with holding(store.lock_file(job.digest), f"waiting for another process to end {job.id}"):
        inputs = store.open_inputs(job.id, {role: one.id for role, one in job.inputs.items()})
        present = store.open(store.locate(job.id))
        if present and present.was_made_from(inputs):
            return
        verify(earlier.folder)
        output = store.work_folder(job.digest) / "output"
        remove_folder(output)
        for name in earlier.manifest["files"]:
            link_or_copy(earlier.folder / name, output / name)
        share_files(output)
        accepted = {
            "from": earlier.id,
            "code": code_fingerprint(job.script),
            "edited": edited_modules(earlier.manifest["modules"], job.script),
            "finished": datetime.now(UTC).isoformat(),
        }
        # `code` and `modules` stay those that computed the files.
        news = {
            "settings": job.settings,
            "upstream": upstream_entries(inputs),
            "accepted": accepted,
        }
        write_json(output / MANIFEST, earlier.manifest | news)
        store.publish(output, job.id)


def _builds(planned: PlannedStudy) -> dict[str, list[Build]]:
    """For each pending job, newest first, the artifacts that differ from it only in code."""
    store = planned.store
    folders = store.folders()
    # Indexed by one input's checksum, as a large sweep has thousands of jobs of one script.
    origins: dict[tuple[object, ...], dict[str, Manifest]] = defaultdict(dict)
    for digest, folder in folders.items():
        if digest not in planned.finished and (manifest := own_manifest(folder)):
            first = min((entry["checksum"] for entry in manifest["upstream"].values()), default="")
            origin = repr([_code(manifest), manifest["upstream"]])
            origins[manifest["script"], manifest["seed"], first][origin] = manifest

    checksums = {digest: {artifact.checksum} for digest, artifact in planned.finished.items()}
    builds: dict[str, list[Build]] = {}
    for job in planned.pending:
        possible = {role: checksums[source.digest] for role, source in job.inputs.items()}
        found = []
        for first in {""}.union(*possible.values()):
            for manifest in origins.get((job.script, job.seed, first), {}).values():
                upstream = {role: digest_of(e["id"]) for role, e in manifest["upstream"].items()}
                # The name that this very job would have had under that code.
                then = job_digest(
                    job.stage, job.script, job.decisive, job.seed, upstream, _code(manifest)
                )
                if then in folders and (artifact := store.open(folders[then])):
                    found += [(artifact, inputs) for inputs in _fitting(artifact, possible)]
        if store.forced_flag(job.digest).exists():
            found = []
        builds[job.digest] = sorted(found, key=lambda b: b[0].manifest["finished"], reverse=True)
        checksums[job.digest] = {artifact.checksum for artifact, _ in found}
    return builds


def _fitting(artifact: Artifact, possible: dict[Role, set[str]]) -> Iterator[dict[Role, str]]:
    """The checksums of the artifact's inputs by role, if the job's inputs can have them."""
    read = {role: entry["checksum"] for role, entry in artifact.manifest["upstream"].items()}
    if artifact.manifest["script"] in UNORDERED and len(read) == len(possible):
        left = list(read.values())
        for role, options in possible.items():
            read[role] = next((checksum for checksum in left if checksum in options), "")
            if read[role]:
                left.remove(read[role])
    if read.keys() == possible.keys() and all(read[role] in possible[role] for role in read):
        yield read


def _code(manifest: Manifest) -> str:
    """The fingerprint in the artifact's name."""
    return manifest.get("accepted", manifest)["code"]
