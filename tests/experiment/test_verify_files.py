"""Tests of the content, permissions and replacement of the files that `verify` writes."""

import gzip
import json
import shutil
import stat

import h5py
import pytest

CANARY = "CANARY17"
PRIVATE_TRACE = f"""id,submit,duration,gpus,team,user,email,command
1,0,3600,8,a,u1,u1@example.org,train --token {CANARY}
2,10,3600,8,b,u2,u2@example.org,x
3,20,3600,8,b,u2,u2@example.org,x
"""
# Every run breaks this promise, whose counterexample is the whole scenario.
METRIC_PROMISE = "promises: [metric: {name: jobs, max: 0}]\n"
SCENARIO = "cluster: {nodes: 1}\ntrace: in/jobs.csv\npolicy: fifo\n" + METRIC_PROMISE


@pytest.fixture
def run_verify(clustersim):
    """Returns a function that runs verify, and returns the path of the first counterexample."""
    clustersim.write("in/jobs.csv", PRIVATE_TRACE)
    clustersim.write("scenario.yaml", SCENARIO)

    def get_counterexample_path(*arguments, scenario_path="scenario.yaml"):
        process = clustersim("verify", scenario_path, "--runs", 0, "--json", *arguments, status=1,
                             umask=0o022)
        return clustersim.directory / json.loads(process.stdout)["promises"][0]["counterexample"]
    return get_counterexample_path


def read_files(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def get_modes(directory):
    return {stat.S_IMODE(path.stat().st_mode) for path in directory.iterdir()}


def read_schedule(clustersim, scenario_path):
    clustersim("run", scenario_path, "-o", f"{scenario_path}.h5", status=1)
    with h5py.File(clustersim.directory / f"{scenario_path}.h5") as result:
        return {(table, name): repr(column[:].tolist())
                for table in ["jobs", "attempts", "placements", "nodes", "teams", "users"]
                for name, column in result[table].items()}


def assert_export_is_equivalent(clustersim, run_verify, scenario):
    """Asserts that the counterexample of `scenario` has no CANARY, and produces the same schedule
    without the files in in/."""
    clustersim.write("scenario.yaml", scenario + METRIC_PROMISE)
    expected_schedule = read_schedule(clustersim, "scenario.yaml")
    path = run_verify("-o", "out")
    assert CANARY not in "".join(read_files(path.parent).values())
    shutil.rmtree(clustersim.directory / "in")
    assert read_schedule(clustersim, path) == expected_schedule


def test_exported_trace_has_only_columns_that_were_read(run_verify):
    path = run_verify("--set", "trace.columns={user: null}")
    assert path.with_suffix(".1.csv").read_text() == (
        "id,submit,duration,gpus,team\n1,0,3600,8,a\n2,10,3600,8,b\n3,20,3600,8,b\n")


@pytest.mark.parametrize("text, source_keys", [
    (PRIVATE_TRACE, "repeat: {every: 1d, times: 3}, scale: 1.5, drop: {team: a}"),
    (f"Queued;Ran;Cards;Note\n04/03/2026 10:00;100,5;8;{CANARY}\n04/03/2026 10:00;7000;8;x\n",
     "columns: {submit: Queued, duration: Ran, gpus: Cards}, dates: day-first, decimal: comma"),
    ("JobID|JobName|Account|Submit|Start|End|State|AllocTRES|SubmitLine\n"
     f"7|{CANARY}|a|2026-03-04T10:00:00|2026-03-04T10:00:00|2026-03-04T12:00:00|COMPLETED|"
     f"cpu=4,gres/gpu=8,node=1|sbatch {CANARY}\n"
     "8|x|b|2026-03-04T11:00:00|2026-03-04T12:00:00|2026-03-04T13:00:00|FAILED|"
     "cpu=4,gres/gpu=8,node=1|sbatch\n", "from: 2026-03-04 10:30, warmup: recorded"),
    (f"; Note: {CANARY}\n; UnixStartTime: 1772636400\n"
     "1 70 5 100 8 -1 -1 8 200 -1 1 3 4 -1 -1 -1 -1 -1\n", "format: swf, drop: {gpus: 1}"),
    ("submit,duration,gpus\n20260304,0.25,8\n20260305,0.5,8\n",
     "dates: seconds, duration_unit: hours"),
], ids=["native", "custom-headers", "sacct", "swf", "ambiguous-numbers"])
def test_exported_trace_reproduces_schedule(clustersim, run_verify, text, source_keys):
    (clustersim.directory / "in/trace.gz").write_bytes(gzip.compress(text.encode()))
    assert_export_is_equivalent(clustersim, run_verify, (
        f"cluster: 1\ntimezone: Asia/Tokyo\ntrace: {{file: in/trace.gz, {source_keys}}}\n"))


def test_exported_trace_omits_dropped_jobs(run_verify):
    path = run_verify("--set", "trace.drop={user: u1}")
    assert path.with_suffix(".1.csv").read_text() == (
        "id,submit,duration,gpus,team,user\n2,10,3600,8,b,u2\n3,20,3600,8,b,u2\n")
    assert "u1" not in path.read_text()


@pytest.mark.parametrize("sources", [
    "{file: in/a.csv, drop: {team: hr}}",
    "{file: in/a.csv, keep: {team: [a, b]}, repeat: {every: 1d, times: 2}, scale: 1.5}",
    "{file: in/a.csv, drop: {team: hr}, from: 2d, warmup: 1d, time_limits: realistic}",
    "{file: in/a.csv, drop: [team: hr, gpus: 1], resample: weeks, scale: 0.5}",
    "{file: in/a.csv, drop: {team: hr}}, {jobs: [{submit: 0, duration: 1h, gpus: 8}]}",
    "{file: in/a.csv, keep: {team: [a, b]}}, {file: in/a.csv, keep: {team: a}, scale: 0.5}",
    "{file: in/a.csv, keep: {team: a}}, {file: in/a.csv, keep: {team: b}}",
    "{file: in/a.csv, keep: {team: none}}, {generate: {span: 6h, sizes: 1}}",
], ids=["time-zero", "scale", "time-range", "resample", "row-numbers", "sampled-twice",
        "partitioned", "all-dropped"])
def test_export_without_excluded_jobs_reproduces_schedule(clustersim, run_verify, sources):
    """The first row determines time zero, and the second orders team b before team a."""
    clustersim.write("in/a.csv", (
        "id,submit,duration,gpus,team,user\n"
        f"{CANARY},2026-03-01,60,8,hr,{CANARY}\n1,2026-03-02,60,1,b,v\n") + "".join(
        f"{team}{day},2026-03-{day:02},3600,8,{team},{user}\n"
        for day in range(3, 25) for team, user in ["au", "bv", ("HR", "w")]))
    assert_export_is_equivalent(clustersim, run_verify, f"cluster: 1\ntrace: [{sources}]\n")


def test_exported_traces_preserve_row_numbers_across_sources(clustersim, run_verify):
    clustersim.write("in/a.csv", f"submit,duration,gpus,note\n0,50,8,{CANARY}\n0,60,8,x\n")
    clustersim.write("in/b.csv", "submit,duration,gpus\n5,50,8\n")
    clustersim.write("in/empty.csv", "submit,duration,gpus\n")
    clustersim.write("in/workload.yaml", f"# {CANARY}\n{{span: 6h, sizes: 1}}\n")
    assert_export_is_equivalent(clustersim, run_verify, (
        "cluster: 1\ntrace: [generate: in/workload.yaml, in/a.csv, in/empty.csv, in/b.csv]\n"))


def test_file_with_dates_can_be_two_sources(clustersim, run_verify):
    clustersim.write("in/a.csv", "id,submit,duration,gpus\nx,2026-03-04,50,8\n")
    assert_export_is_equivalent(clustersim, run_verify, "cluster: 1\ntrace: [in/a.csv, in/a.csv]\n")


@pytest.mark.parametrize("file_name, text", [
    ("faults.csv", f"node,start,end,ticket\nold,2026-03-01,2026-03-02,{CANARY}\n"
                   "a1,2026-03-04 11:00,2026-03-04 11:30,x\nb,2026-03-04 12:00,,x\n"),
    ("faults.json", json.dumps([
        {"node_id": "node1", "event_time": days, "event_type": event_type, "fault_type": CANARY}
        for days, event_type in [(0.01, "fault_start"), (0.02, "fault_end")]]))])
def test_exported_failure_log_reproduces_schedule(clustersim, run_verify, file_name, text):
    clustersim.write(f"in/{file_name}", text)
    assert_export_is_equivalent(clustersim, run_verify, (
        f"cluster: {{nodes: 3, failures: in/{file_name}}}\nuntil: 1d\n"
        "trace: {jobs: [{submit: 2026-03-04 10:00, duration: 5h, gpus: 8}],\n"
        "        repeat: {every: 1m, times: 3}}\n"))


def test_exported_rates_reproduce_schedule(clustersim, run_verify):
    clustersim.write("in/rates.csv",
                     f"customer;time;rps\n{CANARY};100;0,3\nx;1000;0,1\nx;1900;0,2\n")
    assert_export_is_equivalent(clustersim, run_verify, (
        "cluster: 1\n"
        "trace: [in/jobs.csv, service: {span: 2h, replicas: {peak: 6, file: in/rates.csv}}]\n"))


def test_exported_topology_reproduces_schedule(clustersim, run_verify):
    clustersim.write("in/topology.conf", f"""# {CANARY}
SwitchName=a Nodes=n[5,1],{CANARY}
SwitchName=b Nodes=n[2-3]
SwitchName=second-rail Nodes=n[1,4]
SwitchName=isolated Nodes=m1
SwitchName=spine Switches=a,b
""")
    clustersim.write("in/policy.yaml", f"# {CANARY}\nplacement: topology\n")
    assert_export_is_equivalent(clustersim, run_verify, (
        f"cluster: {{fabric: {{file: in/topology.conf, ignore: {CANARY}, oversubscription: 2}}}}\n"
        "events: [{at: 0, add: 1}]\npolicy: in/policy.yaml\n"
        "trace: {generate: {jobs: 40, sizes: {8: 1, 16: 1, 32: 1}}}\n"))


def test_counterexample_omits_unread_slurm_settings(clustersim, run_verify, repository):
    site_directory = shutil.copytree(repository / "examples/slurm/site",
                                     clustersim.directory / "in/site")
    with open(site_directory / "slurm.conf", "a") as file:
        file.write(f"AccountingStoragePass={CANARY}\nJobCompPass={CANARY}\n"
                   f"NodeName=c03 Reason={CANARY} NodeAddr={CANARY}\n")
    (site_directory / "slurmdbd.conf").write_text(f"DbdHost=head\nStoragePass={CANARY}\n")
    accounts_path = site_directory / "accounts.cfg"
    accounts_path.write_text(accounts_path.read_text().replace("n='speech'", f"n='{CANARY}'"))
    assert_export_is_equivalent(clustersim, run_verify, (
        "policy: in/site\n"
        "trace: {jobs: [{user: ada, account: vision, submit: 0, gpus: 8, duration: 1h}]}\n"))


def test_counterexample_omits_unread_manifest_fields(clustersim, run_verify, repository):
    manifests = (repository / "examples/kueue/queues.yaml").read_text().replace(
        "  name: serving\n", f"  name: serving\n  annotations: {{owner: {CANARY}}}\n")
    clustersim.write("in/queues.yaml", manifests + (
        f"---\napiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData: {{a: {CANARY}}}\n"))
    assert_export_is_equivalent(clustersim, run_verify, (
        "policy: {kueue: in/queues.yaml}\n"
        "trace: {jobs: [{queue: models, submit: 0, gpus: 8, duration: 1h}]}\n"))


@pytest.mark.parametrize("private_name, mode", [
    ("scenario.yaml", 0o600), ("in/jobs.csv", 0o600),
    ("in/site/qos.txt", 0o600), ("in/site/accounts.cfg", 0o600), ("in/site/topology.conf", 0o600)])
def test_private_input_makes_files_private(clustersim, run_verify, repository, private_name, mode):
    shutil.copytree(repository / "examples/slurm/site", clustersim.directory / "in/site")
    clustersim.write("in/jobs.csv",
                     "user,account,submit,duration,gpus\n" + "ada,vision,0,1h,96\n" * 2)
    clustersim.write("scenario.yaml", "policy: in/site\ntrace: in/jobs.csv\n"
                     "promises: [metric: {name: jobs, max: 0}, wait: {max: 1m}]\n")
    for path in clustersim.directory.rglob("*.*"):
        path.chmod(0o644)
    directory = run_verify().parent
    assert get_modes(directory) == {0o644} and len(read_files(directory)) == 3
    (clustersim.directory / private_name).chmod(mode)
    assert get_modes(run_verify().parent) == get_modes(run_verify("-o", "new").parent) == {0o600}


def test_rerun_replaces_unedited_files_and_preserves_their_permissions(clustersim, run_verify):
    path = run_verify("-o", "out", "--trace", "in/jobs.csv", "--trace",
                      clustersim.write("in/more.csv", "submit,duration,gpus\n0,1,1\n"))
    path.chmod(0o600)
    assert run_verify("-o", "out", "--nodes", 2) == path
    assert sorted(read_files(path.parent)) == [f"{path.stem}.1.csv", path.name]
    assert "nodes: 2" in path.read_text() and stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("suffix, edit_text", [
    (".yaml", lambda text: text.replace("nodes: 1", "nodes: 2")),
    (".yaml", lambda text: text + "until: 1d\n"),
    (".yaml", lambda text: ""),
    (".1.csv", lambda text: text.replace("3600", "3601")),
    (".2.csv", lambda text: "user data")])
def test_edited_or_unrelated_file_is_not_replaced(run_verify, suffix, edit_text):
    path = run_verify()
    edited_path = path.with_suffix(suffix)
    edited_path.touch()
    edited_path.write_text(edit_text(edited_path.read_text()))
    initial_files = read_files(path.parent)
    assert run_verify() == run_verify() == path.with_stem(f"{path.stem}-2")
    assert read_files(path.parent).items() > initial_files.items()


def test_input_of_verify_is_not_replaced(run_verify):
    path = run_verify("-o", "out")
    initial_files = read_files(path.parent)
    run_verify("-o", "out", scenario_path=path)
    run_verify("-o", "out", "--trace", path.with_suffix(".1.csv"), "--set", "trace.scale=2")
    assert read_files(path.parent).items() > initial_files.items()


def test_default_directory_retains_counterexample_of_other_policy(run_verify):
    paths = [run_verify("--policy", policy) for policy in ["fifo", "sjf", "fifo"]]
    assert paths[0] == paths[2] != paths[1]
