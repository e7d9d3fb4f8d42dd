"""Tests of sharded sweeps: part files, `sweep merge`, and launching on a cluster."""

import os
import re

import h5py
import pytest
import yaml

SWEEP = """cases: {current: {}, expanded: {cluster.nodes: 5}}
sample: {points: 2, of: {checkpoint.interval: {log: [5m, 4h]}}}
seeds: 2
"""


def run_shards(clustersim, sweep_file, shard_count, stem="part"):
    part_names = [f"{stem}{shard_id}.h5" for shard_id in range(1, shard_count + 1)]
    for shard_id, name in enumerate(part_names, 1):
        clustersim("sweep", sweep_file, "--shard", f"{shard_id}/{shard_count}", "-o", name)
    return part_names


@pytest.mark.parametrize("shard_count", [1, 3, 9])
def test_merge_matches_unsharded_sweep_without_input_files(clustersim, write_sweep, shard_count):
    unsharded_output = clustersim("sweep", write_sweep(SWEEP), "-o", "out.h5").stdout
    expected_bytes = (clustersim.directory / "out.h5").read_bytes()
    parts = run_shards(clustersim, "sweep.yaml", shard_count)
    for name in ["out.h5", "sweep.yaml", "base.yaml"]:
        (clustersim.directory / name).unlink()
    merged_output = clustersim("sweep", "merge", *reversed(parts), "-o", "out.h5").stdout
    assert merged_output == unsharded_output
    assert (clustersim.directory / "out.h5").read_bytes() == expected_bytes


def test_finished_shard_is_not_rerun(clustersim, write_sweep, read_table):
    command = ["sweep", write_sweep(SWEEP), "--shard", "2/3"]
    assert [clustersim.run_json(*command)["resumed"] for _ in range(2)] == [0, 3]
    assert list(read_table("runs", "results/sweep.part-2-of-3.h5")["id"]) == [1, 4, 7]


def test_merge_rejects_inconsistent_parts(clustersim, write_sweep, backlog_scenario):
    part1, part2, part3 = run_shards(clustersim, write_sweep(SWEEP, backlog_scenario), 3)
    [single_part] = run_shards(clustersim, "sweep.yaml", 1, "unsharded")
    clustersim("sweep", "sweep.yaml", "-o", "merged.h5")
    clustersim.write("jobs.csv", "team,submit,duration,gpus\na,0,5,8\n")
    other_trace_part = run_shards(clustersim, "sweep.yaml", 3, "trace")[2]
    write_sweep(SWEEP.replace("seeds: 2", "seeds: 3"), backlog_scenario)
    other_seeds_part = run_shards(clustersim, "sweep.yaml", 3, "seeds")[2]

    def get_merge_error(*parts, output="out.h5"):
        return clustersim.expect_error("sweep", "merge", *parts, "-o", output)

    assert "1 of the 3 parts is missing: 2" in get_merge_error(part1, part3)
    assert "part 2 of 3 is a duplicate of part2.h5" in get_merge_error(part1, part2, part2, part3)
    assert "different sweep than part1.h5: an input file" in get_merge_error(
        part1, part2, other_trace_part)
    assert "different sweep than part1.h5: the sweep" in get_merge_error(
        part1, part2, other_seeds_part)
    assert "is one of 1 parts" in get_merge_error(part1, single_part)
    assert "is not a part" in get_merge_error("merged.h5")
    assert "is not a part" in get_merge_error("sweep.yaml")
    assert "No such file" in get_merge_error(part1, "missing.h5")
    assert "is an input" in get_merge_error(part1, part2, part3, output=part2)
    with h5py.File(clustersim.directory / part2, "r+") as part:
        part["packed/row"][1] = "AAAA"
    assert "part2.h5: the part is corrupt" in get_merge_error(part1, part2, part3)
    assert not (clustersim.directory / "out.h5").exists()


def test_compare_rejects_sweep_result(clustersim, write_sweep):
    clustersim("sweep", write_sweep(""), "-o", "out.h5")
    assert "is a sweep result" in clustersim.expect_error("compare", "out.h5")


def test_submit_requires_sbatch(clustersim, write_sweep):
    process = clustersim("sweep", write_sweep(SWEEP), "--submit", "slurm", status=2,
                         env={"PATH": str(clustersim.directory)})
    assert "requires sbatch" in process.stderr


@pytest.mark.parametrize("option, value", [("--claim", "My Claim"), ("--image", "a\nb"),
                                           ("--mount", "/elsewhere")])
def test_emit_rejects_invalid_pod_options(clustersim, write_sweep, option, value):
    assert f"{option}: " in clustersim.expect_error("sweep", write_sweep(SWEEP), "--emit",
                                                    "kubernetes", option, value)


@pytest.mark.parametrize("shard_count, array_size", [(999, 999), (1001, 1000), (100000, 1000)])
def test_job_array_is_within_default_max_array_size(clustersim, write_sweep, shard_count,
                                                    array_size):
    clustersim.write("bin/sbatch", '#!/bin/sh\necho "$@" >>arguments\necho 7\n').chmod(0o755)
    clustersim("sweep", write_sweep("seeds: 5000"), "--submit", "slurm", "--shards", shard_count,
               env={**os.environ, "PATH": str(clustersim.directory / "bin")})
    arguments = (clustersim.directory / "arguments").read_text()
    assert re.findall(r"--array=(\S+)", arguments) == [f"1-{array_size}"]
    script = (clustersim.directory / "results/sweep.h5.parts/shard.sh").read_text()
    assert f"--shard ${{SLURM_ARRAY_TASK_ID}}/{array_size} " in script


def emit_pod_spec(clustersim, sweep_file, *options):
    manifest = clustersim("sweep", sweep_file, "--emit", "kubernetes", *options).stdout
    return yaml.safe_load(manifest)["spec"]["template"]["spec"]


def test_pod_satisfies_restricted_pod_security(clustersim, write_sweep):
    pod_spec = emit_pod_spec(clustersim, write_sweep(SWEEP))
    security_context = pod_spec["securityContext"]
    assert security_context["runAsNonRoot"] is True
    assert security_context["runAsUser"] == (os.geteuid() or 65534)
    assert security_context["seccompProfile"] == {"type": "RuntimeDefault"}
    assert pod_spec["containers"][0]["securityContext"] == {
        "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    parts_directory = clustersim.directory / "results/sweep.h5.parts"
    assert parts_directory.stat().st_uid == security_context["runAsUser"]


def test_pod_memory_grows_with_largest_point_and_worker_count(clustersim, write_sweep):
    def get_requested_mib(job_count, worker_count):
        sweep_file = write_sweep(f"grid: {{trace.generate.jobs: [10, {job_count}, 20]}}")
        [container] = emit_pod_spec(clustersim, sweep_file, "-j", worker_count)["containers"]
        requests, limits = container["resources"]["requests"], container["resources"]["limits"]
        assert requests["cpu"] == limits["cpu"] == str(worker_count)
        requested_mib = int(requests["memory"].removesuffix("Mi"))
        assert limits["memory"] == f"{4 * requested_mib}Mi"
        return requested_mib

    small_mib, large_mib = get_requested_mib(30, 1), get_requested_mib(300_000, 1)
    # docs/performance.md specifies a memory target of 400 MB per million jobs.
    assert large_mib >= small_mib + 0.3 * 400
    assert get_requested_mib(300_000, 4) >= large_mib + 3 * 0.3 * 400


def test_part_with_altered_row_is_rejected_and_rerun(clustersim, write_sweep, read_table):
    [part] = run_shards(clustersim, write_sweep(SWEEP), 1)
    path = clustersim.directory / part
    original_bytes = path.read_bytes()
    row = read_table("packed", part)["row"][0].encode()
    # The altered character is within a metric, so the row remains syntactically valid.
    altered_row = row[:20] + (b"B" if row[20:21] == b"A" else b"A") + row[21:]
    path.write_bytes(original_bytes.replace(row, altered_row))
    assert "the part is corrupt" in clustersim.expect_error("sweep", "merge", part)
    assert clustersim.run_json("sweep", "sweep.yaml", "--shard", "1/1", "-o", part)["resumed"] == 0
    assert path.read_bytes() == original_bytes


def test_outputs_are_private_if_any_trace_is_private(clustersim, write_sweep, backlog_scenario):
    clustersim.write("private.csv", "submit,duration,gpus\n0,1,1\n").chmod(0o600)
    sweep_file = write_sweep("grid: {trace: [jobs.csv, private.csv]}", backlog_scenario)
    clustersim("sweep", sweep_file, "--shard", "1/1", "-o", "part.h5", "--records", ".")
    clustersim("sweep", "merge", "part.h5", "-o", "out.h5")
    modes = [path.stat().st_mode & 0o777 for path in clustersim.directory.glob("*.h5")]
    assert modes == [0o600] * 4
