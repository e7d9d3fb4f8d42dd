"""Chooses, validates and writes the files of a report."""

import contextlib
import hashlib
import itertools
import os
import re
import shutil
import signal
import stat
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import Error, InputError
from ..result import Result

# The root attributes that may differ between two results of the same simulation.
VOLATILE_ATTRIBUTES = ("version", "fingerprint")


@dataclass(frozen=True)
class OutputKind:
    description: str
    signature: bytes  # a pattern that matches the start of a file of this kind


# See templates/page.html and showback.py.
HTML_REPORT = OutputKind("a clustersim report",
                         rb'\s*<!DOCTYPE html>.*?<p class="(report-type|kind)">')
SHOWBACK_CSV = OutputKind("a showback table", rb'"run","start","end","team",')
MAX_SIGNATURE_BYTES = 65536


def read_file_start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_SIGNATURE_BYTES)
    except OSError as error:
        raise Error(f"{path}: cannot read: {error.strerror}") from None


def check_replaceable(path: Path, kind: OutputKind) -> None:
    """Raises InputError unless `path` is missing, empty, or a file of `kind`."""
    contents = read_file_start(path) if path.exists() else b""
    if contents and not re.match(kind.signature, contents, re.DOTALL):
        raise InputError(f"{path}: exists and is not {kind.description}; delete it, or specify a "
                         "different output file")


def compute_results_id(results: Sequence[Result]) -> str:
    """Returns a hash of the scenarios and input checksums of `results`, for the report's HTML."""
    attributes = [sorted((name, str(value)) for name, value in result.attributes.items()
                         if name not in VOLATILE_ATTRIBUTES) for result in results]
    return hashlib.sha256(repr(attributes).encode()).hexdigest()[:16]


def choose_report_path(results: Sequence[Result]) -> Path:
    """Returns the first of NAME.html, NAME-2.html, ... that is unused or reports on `results`.

    The first result is NAME.h5.
    """
    stem = str(results[0].path).removesuffix(".h5")
    id_element = f'<meta name="clustersim-results" content="{compute_results_id(results)}">'
    paths = (Path(f"{stem}-{ordinal}.html" if ordinal > 1 else f"{stem}.html")
             for ordinal in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path) or (
        path.is_file() and os.access(path, os.R_OK | os.W_OK)
        and id_element.encode() in read_file_start(path)))


@contextlib.contextmanager
def defer_signals() -> Iterator[None]:
    """Defers SIGINT, SIGTERM and SIGHUP until the context exits.

    It installs handlers, because a NumPy thread would receive a signal that this thread blocks.
    """
    pending_signals: list[int] = []
    previous_handlers = {
        signum: signal.signal(signum, lambda signum, _: pending_signals.append(signum))
        for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    try:
        yield
    finally:
        for signum, handler in previous_handlers.items():
            signal.signal(signum, handler)
        for pending_signal in pending_signals:
            signal.raise_signal(pending_signal)


def restrict_mode(file_status: os.stat_result, source_status: os.stat_result) -> int:
    """Returns the mode in `file_status`, without access for users who cannot read the source."""
    if source_status.st_mode & stat.S_IROTH:
        return file_status.st_mode
    can_group_read = (source_status.st_mode & stat.S_IRGRP
                      and source_status.st_gid == file_status.st_gid)
    return file_status.st_mode & (stat.S_IRWXU | (stat.S_IRWXG if can_group_read else 0))


def set_permissions(new_path: Path, replaced_path: Path, source_paths: Sequence[Path]) -> None:
    """Copies the permissions of `replaced_path`, if it exists, to `new_path`.

    Users who cannot read all of `source_paths` get no access to `new_path`.
    """
    if replaced_path.exists():
        replaced_status = replaced_path.stat()
        # Only root may set the owner, and only a member of a group may set that group.
        with contextlib.suppress(OSError):
            os.chown(new_path, -1, replaced_status.st_gid)
            os.chown(new_path, replaced_status.st_uid, -1)
        shutil.copystat(replaced_path, new_path)  # includes the ACL and the modification time
        new_path.touch()
        source_paths = [*source_paths, replaced_path]
    for source_path in source_paths:
        new_path.chmod(restrict_mode(new_path.stat(), source_path.stat()))


@defer_signals()
def replace_file(path: Path, text: str, source_paths: Sequence[Path]) -> None:
    """Atomically writes `text`, which is derived from `source_paths`, to `path` or its target."""
    target_path = path.resolve()
    try:
        # The directory is private, so the file is unreadable until it has its final permissions.
        with tempfile.TemporaryDirectory(prefix=".clustersim-",
                                         dir=target_path.parent) as directory:
            temporary_path = Path(directory, "new")
            with temporary_path.open("wb") as file:
                file.write(text.encode(errors="replace"))
                file.flush()
                os.fsync(file)
            set_permissions(temporary_path, target_path, source_paths)
            os.replace(temporary_path, target_path)
    except OSError as error:
        raise Error(f"{path}: cannot write: {error.strerror}") from None
