"""Locks that the system frees when their holder dies, and with them each local job's own GPUs."""

import logging
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from lexgraft.errors import UserError

log = logging.getLogger(__name__)


def try_lock(path: Path) -> BaseFileLock | None:
    """The lock, now held, or None if another process has it."""
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


def is_locked(path: Path) -> bool:
    lock = try_lock(path)
    if lock:
        lock.release()
    return lock is None


def wait_for_lock(path: Path, message: str) -> BaseFileLock:
    """The lock, now held. Logs the message if that takes more than a moment."""
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.warning(message)
        lock.acquire(poll_interval=0.5)
    return lock


@contextmanager
def holding(path: Path, message: str) -> Iterator[None]:
    lock = wait_for_lock(path, message)
    try:
        yield
    finally:
        lock.release()


def visible_gpus() -> list[str]:
    """Entries for `CUDA_VISIBLE_DEVICES`, found without loading CUDA."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is not None:
        names = [name.strip() for name in listed.split(",")]
        return [name for name in names if name.isdigit() or name.startswith(("GPU-", "MIG-"))]
    if not shutil.which("nvidia-smi"):
        return []
    answer = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True)
    cards = sum(line.startswith("GPU ") for line in answer.stdout.splitlines())
    return [str(index) for index in range(cards)]


@contextmanager
def holding_gpus(wanted: int, jobs_per_gpu: int) -> Iterator[list[str]]:
    """Wait for `wanted` GPUs, or for all if there are fewer, and hold them."""
    gpus = visible_gpus()
    if wanted and not gpus:
        raise UserError(
            "This job was granted a GPU, but neither CUDA_VISIBLE_DEVICES nor `nvidia-smi` shows "
            "one here. Run where there is one, or stay on the CPU with `--resources gpu=0`."
        )
    wanted = min(wanted, len(gpus))
    held: dict[str, BaseFileLock] = {}
    for attempt in count():
        if not wanted or (held := _take(gpus, wanted, jobs_per_gpu)):
            break
        if attempt == 0:
            log.info("waiting for %d of the GPUs %s", wanted, ",".join(gpus))
        time.sleep(0.5)
    try:
        yield list(held)
    finally:
        for lock in held.values():
            lock.release()


def _take(gpus: list[str], wanted: int, jobs_per_gpu: int) -> dict[str, BaseFileLock]:
    """All or none, one job at a time, so that two jobs never wait for each other's share."""
    folder = _lock_folder()
    held: dict[str, BaseFileLock] = {}
    with FileLock(folder / "taking"):
        # Slot by slot, so that a card is shared only once every card is in use.
        for slot in range(jobs_per_gpu):
            for gpu in gpus:
                path = folder / f"{gpu.replace('/', '_')}.{slot}"
                if len(held) < wanted and gpu not in held and (lock := try_lock(path)):
                    held[gpu] = lock
        if len(held) == wanted:
            return held
        for lock in held.values():
            lock.release()
        return {}


def _lock_folder() -> Path:
    """One for all of a user's studies on this host. SLURM numbers each allocation's GPUs anew."""
    allocation = os.environ.get("SLURM_JOB_ID", "local")
    return Path(tempfile.gettempdir(), f"lexgraft-gpus-{os.getuid()}", allocation)
