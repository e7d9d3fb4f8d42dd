"""Checks that each installation method can run the demo and write a report outside the checkout.
`make test-install` runs these tests, which install only into temporary directories."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD_DIRECTORY = Path(os.environ.get("CLUSTERSIM", ROOT / "build/clustersim")).parent

# The environment, without the variables that could refer to the checkout.
CLEAN_ENVIRONMENT = {
    name: value for name, value in os.environ.items()
    if not name.startswith(("CLUSTERSIM", "PYTHON", "MAKE", "MFLAGS", "PREFIX", "DESTDIR"))}


@pytest.fixture
def run_shell(tmp_path):
    """Returns a function that runs a bash script in an empty directory and returns its standard
    output. That function's keyword arguments are environment variables."""
    (tmp_path / "work").mkdir()

    def run_script(script, **variables):
        process = subprocess.run(["bash", "-ec", script], cwd=tmp_path / "work", text=True,
                                 capture_output=True, env={**CLEAN_ENVIRONMENT, **variables})
        assert process.returncode == 0, process.stderr
        return process.stdout
    return run_script


def run_make(*arguments):
    build_option = f"BUILD={os.path.relpath(BUILD_DIRECTORY, ROOT)}"
    subprocess.run(["make", "-s", "-C", ROOT, build_option, *arguments], check=True)


def check_demo_and_report(run_shell, program, examples, **variables):
    output = run_shell('"$PROGRAM" compare "$EXAMPLES/demo.yaml"\n'
                       '"$PROGRAM" run "$EXAMPLES/topology.yaml" -o run.h5\n'
                       '"$PROGRAM" report run.h5 -o page.html; cat page.html',
                       PROGRAM=program, EXAMPLES=examples, **variables)
    assert "Impact by team" in output and "</html>" in output


def check_module_and_library(run_shell, prefix, pkg_config, **variables):
    """Builds and runs the example module and library client, as their comments instruct."""
    output = run_shell(f'cp "$PREFIX"/share/clustersim/examples/{{module,library}}/* .\n'
                       f'eval "cc -shared -fPIC $({pkg_config} --cflags clustersim) small_first.c'
                       ' -o small_first.so"\n'
                       '"$PREFIX/bin/clustersim" run small-first.yaml --allow-modules\n'
                       f'eval "cc capacity.c $({pkg_config} --cflags --libs clustersim)'
                       ' -o capacity"\n'
                       './capacity "$PREFIX/share/clustersim/examples/demo.yaml" 64',
                       PREFIX=prefix, PKG_CONFIG_PATH=prefix / "lib/pkgconfig", **variables)
    assert "under small-first+easy" in output and "64 nodes: mean wait" in output


def list_files(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


def test_home_directory_install_runs_and_uninstalls_cleanly(run_shell, tmp_path, monkeypatch):
    home = tmp_path / "my home"
    prefix = home / ".local"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/other").touch()
    monkeypatch.setenv("PYTHONUSERBASE", str(prefix))
    run_make("install", f"PREFIX={prefix}")
    assert list_files(prefix) >= {
        "include/clustersim.h", "include/clustersim_module.h", "share/man/man1/clustersim.1",
        "share/bash-completion/completions/clustersim", "share/clustersim/scenario.schema.json"}
    claim_files = (prefix / "share/clustersim/examples/claims").iterdir()
    assert [path.name for path in claim_files if os.access(path, os.X_OK)] == ["tabulate.py"]

    program = prefix / "bin/clustersim"
    check_demo_and_report(run_shell, program, prefix / "share/clustersim/examples")
    check_module_and_library(run_shell, prefix, "pkg-config")
    first_line = run_shell('"$PROGRAM" init >/dev/null; head -1 scenario.yaml', PROGRAM=program)
    assert (prefix / "share/clustersim/scenario.schema.json").as_uri() in first_line
    code = "import clustersim; print(clustersim.run('scenario.yaml').summary['never_started'])"
    assert run_shell(f'{sys.executable} -c "{code}"', PYTHONUSERBASE=prefix) == "0\n"

    run_make("uninstall", f"PREFIX={prefix}")
    assert list_files(home) == {".local/bin/other"}


def test_debian_package_runs_demo_and_examples(run_shell, tmp_path):
    run_make("deb")
    package_path = max(BUILD_DIRECTORY.glob("clustersim_*.deb"), key=os.path.getmtime)
    dependencies = run_shell('dpkg-deb -x "$DEB" ../root; dpkg-deb -f "$DEB" Depends',
                             DEB=package_path)
    assert "libhdf5" in dependencies and "python3-h5py" in dependencies
    prefix = tmp_path / "root/usr"
    assert (prefix / "lib/python3/dist-packages/clustersim.pth").is_file()
    check_demo_and_report(run_shell, prefix / "bin/clustersim",
                          prefix / "share/clustersim/examples")
    check_module_and_library(run_shell, prefix, "pkg-config --define-prefix",
                             LD_LIBRARY_PATH=prefix / "lib")


def test_wheel_supplies_report_to_standalone_program(run_shell, tmp_path):
    run_make("wheel")
    program = shutil.copy(BUILD_DIRECTORY / "clustersim", tmp_path)
    version = run_shell('"$PROGRAM" --version', PROGRAM=program).split()[1]
    run_shell(f'{sys.executable} -m pip -q install --no-index --no-deps --target ../site "$WHEEL"',
              WHEEL=BUILD_DIRECTORY / f"clustersim-{version}-py3-none-any.whl")
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    check_demo_and_report(run_shell, program, examples, PYTHONPATH=tmp_path / "site")


def test_fresh_clone_runs_demo_and_report(run_shell):
    """Tests the committed files. The clone reuses this build's objects, so it only has to link."""
    output = run_shell(f"git clone -q --depth 1 {shlex.quote(ROOT.as_uri())} clone\n"
                       "mkdir clone/build\n"
                       f"cp -R {shlex.quote(str(BUILD_DIRECTORY))}/obj clone/build\n"
                       "make -s -C clone demo\n"
                       "clone/build/clustersim run clone/examples/topology.yaml -o run.h5\n"
                       "clone/build/clustersim report run.h5 -o page.html; cat page.html")
    assert "with the suggested fix" in output and "</html>" in output
