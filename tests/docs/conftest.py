"""Fixtures that provide the files and the environment that the manual's examples require."""

import gzip
import os
import shutil
import subprocess
import sys

import pytest
from manual import ROOT

COPIED_FILES = {
    "queues.yaml": "examples/kueue/queues.yaml",
    "proposed.yaml": "examples/kueue/queues-fixed.yaml",
    "slurm.conf": "examples/slurm/site/slurm.conf",
    "topology.conf": "examples/slurm/site/topology.conf",
    "accounts.cfg": "examples/slurm/site/accounts.cfg",
    "qos.txt": "examples/slurm/site/qos.txt",
    "traces/sample.csv": "traces/sample.csv",
}
MODULE_SOURCES = {"small_first.so": "examples/module/small_first.c",
                  "my_scheduler.so": "tests/policies/plugin/modules/fifo.c"}
JOBS_CSV = "id,submit,duration,gpus,team\n" + "".join(
    f"{4700 + day},{day}d,{1 + day % 5}h,{1 << day % 4},{('prod', 'nlp', 'vision')[day % 3]}\n"
    for day in range(40))


@pytest.fixture(scope="session")
def example_files(tmp_path_factory, compile_c):
    """A directory with every input file that the manual's commands name."""
    directory = tmp_path_factory.mktemp("manual") / "files"
    shutil.copytree(ROOT / "tests/docs/files", directory)
    shutil.copytree(ROOT / "examples", directory / "examples")
    shutil.copytree(ROOT / "examples/slurm/site", directory / "site")
    (directory / "traces").mkdir()
    for name, source in COPIED_FILES.items():
        shutil.copy(ROOT / source, directory / name)
    for name, source in MODULE_SOURCES.items():
        shutil.copy(compile_c(ROOT / source, "-shared", "-fPIC"), directory / name)
    (directory / "jobs.csv").write_text(JOBS_CSV)
    for name in ("jobs.csv", "log.swf"):
        (directory / f"{name}.gz").write_bytes(gzip.compress((directory / name).read_bytes()))
    demo_path = directory / "examples/demo.yaml"
    demo_path.write_text(demo_path.read_text().replace("span: 30d", "span: 1d"))
    return directory


@pytest.fixture
def run_shell(clustersim, example_files):
    """Returns a function that runs a shell command in a copy of `example_files`, as if clustersim
    and its library were installed."""
    directory = clustersim.directory
    shutil.copytree(example_files, directory, dirs_exist_ok=True)
    (directory / "build").symlink_to(clustersim.path.parent)
    clustersim.write("clustersim.pc", "Name: clustersim\nDescription: uninstalled\nVersion: 0\n"
                     f"Cflags: -I{ROOT}/include\nLibs: -L{clustersim.path.parent} -lclustersim\n")
    clustersim("run", "examples/demo.yaml")
    environment = {**os.environ, "PATH": f"{clustersim.path.parent}:{os.environ['PATH']}",
                   "PKG_CONFIG_PATH": str(directory), "PYTHONPATH": str(ROOT / "scripts"),
                   "CLUSTERSIM_PYTHON": sys.executable, "MPLBACKEND": "agg"}

    def run_command(command, subdirectory="."):
        return subprocess.run(["sh", "-c", command], cwd=directory / subdirectory, env=environment,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
                              timeout=300)
    return run_command
