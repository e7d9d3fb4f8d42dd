"""The progress bar, and the atomicity of output files when a signal arrives."""

import contextlib
import fcntl
import os
import pty
import signal
import subprocess
import sys
import time

import pytest

JOBS_CSV = "id,submit,start,duration,gpus\n" + "".join(f"{n},{n},{n},1,1\n" for n in range(100))
SCENARIO_OPTIONS = ["--trace", "jobs.csv", "--nodes", "1", "--policy", "fifo"]
PROGRESS_DELAY_SECONDS = 1


def capture_slow_command_stderr(clustersim, command, read_descriptor, write_descriptor):
    """Delays the trace through a FIFO, so that the run time exceeds PROGRESS_DELAY_SECONDS on any
    machine."""
    os.mkfifo(clustersim.directory / "jobs.csv")
    with subprocess.Popen([clustersim.path, *command, *SCENARIO_OPTIONS], cwd=clustersim.directory,
                          stdout=subprocess.DEVNULL, stderr=write_descriptor) as process:
        os.close(write_descriptor)
        with open(clustersim.directory / "jobs.csv", "w") as pipe:
            time.sleep(PROGRESS_DELAY_SECONDS)
            pipe.write(JOBS_CSV)
        stderr_output = b""
        with open(read_descriptor, "rb", buffering=0) as reader, contextlib.suppress(OSError):
            while chunk := reader.read(4096):
                stderr_output += chunk
    assert process.returncode == 0
    return stderr_output.decode()


@pytest.mark.parametrize("command, stage", [
    (["run"], "Simulating"), (["compare"], "Run 1 of 1"), (["backtest"], "Simulating FIFO"),
    (["explain", "7"], "Simulating")])
def test_slow_command_draws_and_erases_progress_bar(clustersim, command, stage):
    stderr_output = capture_slow_command_stderr(clustersim, command, *pty.openpty())
    assert f"\r{stage} [....................] 0 of 100" in stderr_output
    assert stderr_output.endswith("\r" + " " * 79 + "\r")


def test_progress_bar_is_not_written_to_pipe(clustersim):
    assert "\r" not in capture_slow_command_stderr(clustersim, ["run"], *os.pipe())


def make_signal_options(event, directory, signal_number, handler=signal.SIG_DFL):
    """Returns subprocess options with which the kernel sends `signal_number` to the process when
    the dnotify `event` occurs in `directory`."""
    def install_notification():
        signal.signal(signal_number, handler)
        descriptor = os.open(directory, os.O_RDONLY)
        os.set_inheritable(descriptor, True)
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal_number)
        fcntl.fcntl(descriptor, fcntl.F_NOTIFY, event)
    return {"preexec_fn": install_notification, "close_fds": False}


GENERATE_COMMAND = ["trace", "generate", "workload.yaml", "-o"]
WRITING_COMMANDS = [
    ["run", *SCENARIO_OPTIONS, "-o", "out/new.h5"],
    [*GENERATE_COMMAND, "out/new.csv"],
    [*GENERATE_COMMAND, "out/new.yaml"],
    ["init", "out/new.yaml"],
]


@pytest.fixture
def output_directory(clustersim):
    clustersim.write("jobs.csv", JOBS_CSV)
    clustersim.write("workload.yaml", "{jobs: 20000, gpus: 64}")
    (clustersim.directory / "out").mkdir()
    return clustersim.directory / "out"


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("event", [fcntl.DN_CREATE, fcntl.DN_MODIFY])
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", WRITING_COMMANDS,
                         ids=lambda command: command[0] + command[-1][7:])
def test_interrupt_leaves_complete_file_or_no_file(clustersim, output_directory, command,
                                                   signal_number, event):
    clustersim(*command, status=-signal_number,
               **make_signal_options(event, output_directory, signal_number))
    remaining_files = read_files(output_directory)
    (clustersim.directory / command[-1]).unlink(missing_ok=True)
    clustersim(*command)
    assert remaining_files in ({}, read_files(output_directory))
    assert len(read_files(output_directory)) == 1


def test_interrupted_trace_generation_preserves_previous_file(clustersim, output_directory):
    clustersim.write("out/new.csv", "id,submit,duration\n1,0,1\n")
    clustersim(*GENERATE_COMMAND, "out/new.csv", status=-signal.SIGTERM,
               **make_signal_options(fcntl.DN_MODIFY, output_directory, signal.SIGTERM))
    assert read_files(output_directory) == {"new.csv": b"id,submit,duration\n1,0,1\n"}


def test_ignored_signal_does_not_interrupt_write(clustersim, output_directory):
    clustersim(*GENERATE_COMMAND, "out/new.csv",
               **make_signal_options(fcntl.DN_MODIFY, output_directory, signal.SIGHUP,
                                     signal.SIG_IGN))
    assert (output_directory / "new.csv").read_text().count("\n") == 20001


def test_interrupted_report_leaves_no_temporary_file(tmp_path, repository):
    script = ("import os, pathlib, signal; "
              "from clustersim.report.output_files import replace_file; "
              "rename = os.replace; "
              "os.replace = lambda *paths: (signal.raise_signal(signal.SIGTERM), rename(*paths)); "
              f"replace_file(pathlib.Path({str(tmp_path / 'page.html')!r}), 'complete', [])")
    process = subprocess.run([sys.executable, "-c", script], cwd=repository / "scripts")
    assert process.returncode == -signal.SIGTERM
    assert read_files(tmp_path) == {"page.html": b"complete"}
