"""Locks that the operating system frees when their holder dies, however it dies."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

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
