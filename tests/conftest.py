"""Fixtures for tests that run the built program."""

import functools
import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


class ClustersimRunner:
    """Runs clustersim in the test's temporary directory."""

    path = Path(os.environ.get("CLUSTERSIM", ROOT / "build" / "clustersim")).resolve()

    def __init__(self, directory):
        self.directory = directory

    def __call__(self, *arguments, status=0, **options):
        """Asserts that the exit status is `status`. `options` are passed to subprocess.run."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.run([self.path, *map(str, arguments)], cwd=self.directory,
                                 encoding="utf-8", timeout=300, **options)
        assert process.returncode == status, process.stderr
        return process

    def limit_resource(self, resource_id, limit):
        """Returns subprocess options that set an rlimit. A coverage build could write truncated
        counters under that limit, so its counter files are redirected."""
        coverage_directory = str(self.directory.parent / "discarded-coverage")
        return {"preexec_fn": lambda: resource.setrlimit(resource_id, (limit, limit)),
                "env": {**os.environ, "GCOV_PREFIX": coverage_directory,
                        "GCOV_ERROR_FILE": os.devnull}}

    def run_json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def expect_error(self, *arguments):
        """Asserts exit status 2 and a one-line error message, and returns that message."""
        process = self(*arguments, status=2)
        assert process.stdout == ""
        [message] = process.stderr.splitlines()
        return message

    def write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path


@pytest.fixture
def clustersim(tmp_path):
    return ClustersimRunner(tmp_path)


@pytest.fixture
def repository():
    return ROOT


@pytest.fixture
def public_data():
    """The directory of public traces and reference schedules, which are not in the repository."""
    directory = Path(os.environ.get("CLUSTERSIM_DATA", ROOT.parent / "shared"))
    if not directory.is_dir():
        pytest.skip(f"no public data in {directory}; set CLUSTERSIM_DATA to its directory")
    return directory.resolve()


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    """Returns a function that compiles one file out of tree, against the public headers, and
    returns the output path. Results are cached."""
    @functools.cache
    def compile_file(source, *options):
        suffix = ".so" if "-shared" in options else ""
        output_path = tmp_path_factory.mktemp("compiled") / (source.stem + suffix)
        subprocess.run(["cc", "-std=c11", f"-I{ROOT / 'include'}", source, *options,
                        "-o", output_path], check=True)
        return output_path
    return compile_file
