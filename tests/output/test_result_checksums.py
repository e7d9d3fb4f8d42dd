"""Result files have checksums, and every reader rejects a corrupt result."""

import importlib
import re
import zlib

import h5py
import pytest

# Each command writes out.h5, which the paired command reads.
WRITERS_AND_READERS = [
    ("run s.yaml -o out.h5", "compare out.h5"),
    ("sweep sweep.yaml -j1 --shard 1/1 -o out.h5", "sweep merge out.h5 -o merged.h5"),
]


@pytest.fixture(autouse=True)
def input_files(clustersim):
    clustersim.write("s.yaml", "{cluster: 1, trace: {jobs: [{id: first-job, team: research, "
                     "submit: 0, duration: 1h, gpus: 8}]}}")
    clustersim.write("sweep.yaml", "{scenario: s.yaml, seeds: 2}")


@pytest.fixture
def package(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "scripts")
    return importlib.import_module("clustersim")


def write_result(clustersim, command):
    clustersim(*command.split())
    return clustersim.directory / "out.h5"


def generate_corrupt_contents(content):
    """Yields `content` with one bit flipped: throughout the file, in its header and its checksum,
    and in strings. Then yields `content` with a corrupt trailer."""
    string_offsets = [match.start() for match in re.finditer(b"research|clustersim|GCOL", content)]
    assert string_offsets
    for offset in [*range(0, len(content), len(content) // 60), 8, 28, -1, -5, *string_offsets]:
        corrupt_content = bytearray(content)
        corrupt_content[offset] ^= 1 << offset % 8
        yield corrupt_content
    yield from (content[:-1], content[:-5], content[:-64] + b"\xff" * 64, content + b"\n")


@pytest.mark.parametrize("write_command, read_command", WRITERS_AND_READERS)
def test_program_rejects_corruption_at_any_offset(clustersim, write_command, read_command):
    path = write_result(clustersim, write_command)
    clustersim(*read_command.split())
    for content in generate_corrupt_contents(path.read_bytes()):
        path.write_bytes(content)
        assert "out.h5" in clustersim.expect_error(*read_command.split())


@pytest.mark.parametrize("command", ["run s.yaml -o out.h5", "sweep sweep.yaml -j1 -o out.h5"])
def test_python_package_rejects_corruption_at_any_offset(clustersim, package, command):
    path = write_result(clustersim, command)
    package.load(path)
    for content in generate_corrupt_contents(path.read_bytes()):
        path.write_bytes(content)
        with pytest.raises(package.InputError, match="out.h5"):
            package.load(path)


@pytest.mark.parametrize("command", ["run s.yaml -o out.h5", "sweep sweep.yaml -j1 -o out.h5"])
def test_file_has_hdf5_checksums_and_final_crc32(clustersim, command):
    path = write_result(clustersim, command)
    content = path.read_bytes()
    assert content[8] == 3  # the superblock version of HDF5 1.10
    assert content[-4:] == zlib.crc32(content[:-4]).to_bytes(4, "little")
    with h5py.File(path) as file:
        assert {column.fletcher32 for table in file.values() for column in table.values()} == {True}


def test_h5py_rejects_corrupt_column(clustersim):
    path = write_result(clustersim, "run s.yaml -o out.h5")
    with h5py.File(path) as file:
        offset = file["jobs/end"].id.get_chunk_info(0).byte_offset
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)
    with h5py.File(path) as file, pytest.raises(OSError):
        file["jobs/end"][()]


def test_rerun_replaces_corrupt_result(clustersim):
    path = write_result(clustersim, "run s.yaml -o out.h5")
    content = path.read_bytes()
    path.write_bytes(content.replace(b"research", b"Research"))
    assert write_result(clustersim, "run s.yaml -o out.h5").read_bytes() == content


def test_result_annotated_with_h5py_is_readable(clustersim, package):
    path = write_result(clustersim, "run s.yaml -o out.h5")
    with h5py.File(path, "r+") as file:
        file.attrs["reviewed"] = True
    assert clustersim.run_json("compare", path)["runs"][0]["makespan"] == 3600
    assert package.load(path).summary["makespan"] == 3600
