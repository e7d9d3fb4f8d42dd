"""Tests that an interrupted sweep resumes from its journal without losing runs."""

import contextlib
import errno
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

RUN_COUNT = 60
SWEEP = "grid: {policy: [cohort, preempt]}\nseeds: 30"
# An LD_PRELOAD mock of a file system without locks: each lock operation fails with LOCK_ERRNO.
NO_LOCKS_SOURCE = """
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

int flock(int, int)
{
    errno = LOCK_ERRNO;
    return -1;
}

int fcntl64(int descriptor, int command, ...)
{
    if (command == F_SETLK || command == F_SETLKW || command == F_GETLK) {
        errno = LOCK_ERRNO;
        return -1;
    }
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return (int)syscall(SYS_fcntl, descriptor, command, argument);
}

[[gnu::alias("fcntl64")]] int fcntl(int descriptor, int command, ...);
"""
# An LD_PRELOAD mock that fails to sync any file that starts with the HDF5 signature.
FAILING_FSYNC_SOURCE = """
#include <errno.h>
#include <string.h>
#include <unistd.h>

int fsync(int descriptor)
{
    char signature[4] = "";
    if (pread(descriptor, signature, 3, 1) != 3 || strcmp(signature, "HDF") != 0)
        return 0;
    errno = EIO;
    return -1;
}
"""


def restore_default_sigint():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class SweepDriver:
    """Runs a sweep with --records. Each finished run writes one file, which shows the progress."""

    def __init__(self, clustersim, sweep_file):
        self.clustersim = clustersim
        self.arguments = ["sweep", sweep_file, "-j", "2", "-o", "out.h5", "--records", "records"]

    def get_record_inodes(self):
        return {path.name: path.stat().st_ino
                for path in self.clustersim.directory.glob("records/run-*")}

    @contextlib.contextmanager
    def pause_after_runs(self, run_count):
        """Starts the sweep, stops its parent process after `run_count` runs, and yields that
        process. Kills the process on exit."""
        with subprocess.Popen([self.clustersim.path, *self.arguments],
                              cwd=self.clustersim.directory,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
                              start_new_session=True, preexec_fn=restore_default_sigint) as process:
            try:
                while len(self.get_record_inodes()) < run_count:
                    assert process.poll() is None
                    time.sleep(0.001)
                process.send_signal(signal.SIGSTOP)
                yield process
            finally:
                process.kill()

    def resume_and_compare_results(self):
        """Resumes the sweep, asserts that its result equals that of an uninterrupted sweep, and
        returns the number of runs that were already finished."""
        resumed_count = self.clustersim.run_json(*self.arguments)["resumed"]
        self.clustersim("sweep", self.arguments[1], "-o", "uninterrupted.h5")
        files = list(self.clustersim.directory.glob("*.h5*"))
        assert len(files) == 2 and files[0].read_bytes() == files[1].read_bytes()
        return resumed_count


@pytest.fixture
def sweep(clustersim, write_sweep):
    return SweepDriver(clustersim, write_sweep(SWEEP))


def test_repeatedly_killed_sweep_matches_uninterrupted_sweep(sweep):
    for run_count in sorted(random.Random(1).sample(range(5, RUN_COUNT // 2), 8)):
        with sweep.pause_after_runs(run_count):
            pass
    initial_inodes = sweep.get_record_inodes()
    resumed_count = sweep.resume_and_compare_results()
    # Each of the two workers can have written two records whose rows are not yet in the journal.
    assert resumed_count >= len(initial_inodes) - 4
    assert len(initial_inodes.items() & sweep.get_record_inodes().items()) >= resumed_count


def test_sigint_prints_resume_hint(sweep):
    with sweep.pause_after_runs(10) as process:
        os.killpg(process.pid, signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        assert "the same command resumes" in process.stderr.read()
        assert process.wait() == -signal.SIGINT
    assert sweep.resume_and_compare_results() > 0


@pytest.mark.parametrize("seed_count, failing_file", [(30, "out.h5.journal"), (2, "out.h5")])
def test_full_disk_stops_sweep_without_losing_runs(clustersim, write_sweep, seed_count,
                                                   failing_file):
    """With two runs, the journal is within the file size limit but the result file is not."""
    sweep = SweepDriver(clustersim, write_sweep(f"seeds: {seed_count}"))
    del sweep.arguments[-2:]
    process = clustersim(*sweep.arguments, status=3,
                         **clustersim.limit_resource(resource.RLIMIT_FSIZE, 150 * 1024))
    assert f"{failing_file}: cannot write" in process.stderr and "resumes" in process.stderr
    assert sweep.resume_and_compare_results() > 0


@pytest.mark.parametrize("file_name, old_text, new_text", [
    ("jobs.csv", "100", "200"), ("policy.yaml", "fifo", "sjf"), ("base.yaml", "1}", "2}"),
    ("sweep.yaml", "20", "19")])
def test_changed_input_restarts_sweep(clustersim, write_sweep, backlog_scenario, file_name,
                                      old_text, new_text):
    clustersim.write("policy.yaml", "order: fifo\n")
    sweep_file = write_sweep("grid: {policy: [cohort, policy.yaml]}\nseeds: 20", backlog_scenario)
    sweep = SweepDriver(clustersim, sweep_file)
    with sweep.pause_after_runs(6):
        pass
    path = clustersim.directory / file_name
    path.write_text(path.read_text().replace(old_text, new_text))
    shutil.rmtree(clustersim.directory / "records")
    process = clustersim(*sweep.arguments, "--json")
    assert "has changed" in process.stderr and '"resumed": 0' in process.stdout


def test_rejected_records_directory_preserves_journal(clustersim, sweep):
    with sweep.pause_after_runs(10):
        pass
    assert "a different sweep" in clustersim.expect_error(*sweep.arguments, "--nodes", 5)
    assert sweep.resume_and_compare_results() > 0


def test_crashed_run_is_recorded_and_is_only_run_retried(sweep, read_table):
    with sweep.pause_after_runs(10) as process:
        worker_pids = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(worker_pids[0]), signal.SIGKILL)
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 1
    runs = read_table("runs")
    assert sorted(runs["status"]) == ["crashed"] + ["ok"] * (RUN_COUNT - 1)
    assert "was killed" in "".join(runs["error"])
    assert sweep.resume_and_compare_results() == RUN_COUNT - 1


@pytest.mark.parametrize("error_number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_sweep_resumes_on_file_system_without_locks(clustersim, sweep, compile_c, monkeypatch,
                                                    error_number):
    library_path = compile_c(clustersim.write("no_locks.c", NO_LOCKS_SOURCE), "-shared", "-fPIC",
                             "-std=c23", "-D_GNU_SOURCE", f"-DLOCK_ERRNO={error_number}")
    monkeypatch.setenv("LD_PRELOAD", str(library_path))
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0", prepend=":")
    with sweep.pause_after_runs(10):
        pass
    assert sweep.resume_and_compare_results() > 0
    clustersim("sweep", "sweep.yaml", "--shard", "1/1", "-o", "part.h5")
    assert clustersim.run_json("sweep", "merge", "part.h5", "-o", "merged.h5")["runs"] == RUN_COUNT


def test_journal_is_retained_if_result_is_not_synced(clustersim, sweep, compile_c):
    library_path = compile_c(clustersim.write("failing_fsync.c", FAILING_FSYNC_SOURCE), "-shared",
                             "-fPIC", "-D_GNU_SOURCE")
    process = clustersim(*sweep.arguments[:-2], status=3, env={
        **os.environ, "LD_PRELOAD": str(library_path), "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert "out.h5: cannot write" in process.stderr
    assert [path.name for path in clustersim.directory.glob("out.h5*")] == ["out.h5.journal"]
    assert clustersim.run_json(*sweep.arguments[:-2])["resumed"] == RUN_COUNT


def test_locked_or_corrupt_journal_is_rejected(clustersim, sweep):
    with sweep.pause_after_runs(5):
        assert "another sweep is using" in clustersim.expect_error(*sweep.arguments)
    clustersim.write("other.h5.journal", "not a database, " * 100)
    assert "corrupt; delete it" in clustersim.expect_error("sweep", "sweep.yaml", "-o", "other.h5")
