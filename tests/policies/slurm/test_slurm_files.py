"""Tests the loading of Slurm's files: accepted input, errors, warnings and overrides."""

import json

import h5py
import pytest
from slurm_site import (CONF, DUMP, QOS, QOS_PREEMPTION, TRACE_HEADER, TWO_VISION_JOBS,
                        get_warning_codes, make_set_arguments, run_check, simulate_start_times)


def test_accounts_map_to_teams(site):
    report = run_check(site)
    assert [report[key] for key in ("nodes", "gpus", "warnings", "ignored")] == [3, 16, [], []]
    team_settings = {name: [team[key] for key in ("parent", "share", "ceiling", "at_most")]
                     for name, team in report["teams"].items()}
    assert team_settings == {"research": [None, 0.75, None, 16], "product": [None, 0.25, None, 16],
                             "vision": ["research", 0.75, 8, 8]}


def test_check_shows_partitions_qos_and_priorities(site):
    report = run_check(site, *QOS_PREEMPTION, "qos.high.MaxTRESPU=gres/gpu=4", "add_nodes.gpu=1")
    tables = report["read"]
    assert tables["Partition"]["gpu"] == {"nodes": 3, "gpus": 24, "State": "UP", "Default": "YES",
                                          "MaxTime": "1-00:00:00", "PriorityTier": 1}
    assert tables["QOS"]["high"] == {"Priority": 10, "MaxTRESPU": 4, "Preempt": "normal",
                                     "PreemptMode": "REQUEUE"}
    assert tables["PriorityType"]["multifactor"]["DecayHalfLife"] == "7-00:00:00"
    assert "UNLIMITED" in site("check", "--policy", "site").stdout


def test_select_type_is_inferred_from_its_parameters(site):
    rows = "1,0,100,1,dana,product,, " * 3
    assert simulate_start_times(site, rows, "conf.SelectType=null") == [0, 0, 0]
    assert simulate_start_times(site, rows, "conf.SelectType=null",
                                "conf.SelectTypeParameters=null") == [0, 0, 100]


def test_qos_table_reports_unknown_column_and_requires_rows(site):
    site.write("site/qos", "Name|Priority|UnknownColumn\nnormal|0|\nhigh|10|4\n")
    [unmodelled_setting] = run_check(site)["ignored"]
    assert "'UnknownColumn'" in unmodelled_setting
    site.write("site/qos", "Name|Priority\n")
    assert "the QOS table is empty" in site.expect_error("check", "--policy", "site")


def test_files_can_be_specified_individually(site):
    site.write("s.yaml",
               "policy: {slurm: {conf: site/slurm.conf, accounts: site/dump, qos: site/qos}}")
    assert site.run_json("check", "s.yaml") == run_check(site)
    assert site.run_json("check", "--policy", "site/slurm.conf")["teams"] == {}
    site.write("site/second-dump", DUMP)
    assert "specify one as policy.slurm.accounts" in site.expect_error("check", "--policy", "site")


def test_files_load_regardless_of_whitespace_case_and_column_order(site):
    expected_report = run_check(site)
    reformatted_conf = CONF.replace(" ", "\xa0").replace("\n", "\r\n").lower()
    site.write("site/slurm.conf", "\ufeff" + reformatted_conf)
    site.write("site/qos", "QOS table\n\nPriority|Name|\n0|normal|\n10|high|\n")
    assert run_check(site) == expected_report


def test_absolute_include_resolves_relative_to_copied_conf(site):
    site.write("copy/slurm.conf", "ClusterName=lab\ninclude /etc/slurm/conf.d/%c.conf\n")
    site.write("copy/conf.d/lab.conf", "NodeName=n[1-3] Gres=gpu:2\n")
    assert site.run_json("check", "--policy", "copy")["gpus"] == 6
    site.write("copy/conf.d/lab.conf", "Include slurm.conf\n")
    assert "Include directives form a cycle" in site.expect_error("check", "--policy", "copy")


@pytest.mark.parametrize("line, expected_message", [
    ("PriorityWeightFairshar=1", "did you mean 'PriorityWeightFairshare'"),
    ("PriorityWeightAge=-1", "must be an integer from 0 to 4294967295"),
    ("PriorityWeightAge=4294967296", "must be an integer from 0 to 4294967295"),
    ("SlurmdTimeout=invalid", "must be an integer"),
    ("PriorityMaxAge=7d", "must be a Slurm time"),
    ("PriorityDecayHalfLife=0", "requires PriorityUsageResetPeriod"),
    ("PriorityCalcPeriod=0", "at least 1 minute"),
    ("SchedulerType=sched/backfil", "did you mean 'sched/backfill'"),
    ("SchedulerParameters=bf_window=2d", "without a unit"),
    ("PreemptType=preempt/qos", "requires a PreemptMode"),
    ("PreemptMode=REQUEUE", "requires a PreemptType"),
    ("PreemptMode=SUSPEND", "requires GANG"),
    ("AccountingStorageEnforce=invalid", "unknown AccountingStorageEnforce option"),
    ("SelectTypeParameters=CR_Core,CR_CPU", "exactly one of"),
    ("SelectTypeParameters=CR_Memory", "exactly one of"),
    ("SelectTypeParameters=CR_Core SelectType=select/linear", "whole nodes"),
    ("MaxJobCount=0", "at least 1"),
    ("CompleteWait=invalid", "must be an integer"),
    ("PartitionName=p RootOnly=invalid", "YES or NO"),
    ("NodeName=g[2-3]", "node 'g2' is already defined by"),
    ("NodeName=x Gres=gpu:h100:invalid", "such as gpu:8"),
    ("NodeName=\"x CPUs=4\"", "not a valid hostlist"),
    ("NodeName=x[3-1]", "ascending"),
    ("PartitionName=p Nodes=g7", "defines node 'g7'"),
    ("PartitionName=gpu Nodes=g1", "already defined"),
    ("PartitionName=p QOS=gold", "not in the QOS table"),
    ("PartitionName=p TRESBillingWeights=GPU=1", "unknown resource"),
    ("PartitionName=p Nodes=\"g1", "unterminated quotation mark"),
    ("not a pair", "expected Key=value"),
])
def test_invalid_conf_line_is_rejected_with_its_location(site, line, expected_message):
    site.write("site/slurm.conf", CONF + line)
    error_message = site.expect_error("check", "--policy", "site")
    assert "site/slurm.conf:18: " in error_message and expected_message in error_message


@pytest.mark.parametrize("file_name, text, line_number, expected_message", [
    ("dump", DUMP + "Parent - 'undefined'", 11, "has not been defined"),
    ("dump", DUMP + "Account - 'a':Fairshre=1", 11, "did you mean 'Fairshare'"),
    ("dump", DUMP + "Account - 'a':GrpTRES=gres/gpu=invalid", 11, "requires amounts"),
    ("qos", QOS + "low|0", 4, "has 2 fields"),
    ("qos", QOS + "a|0|b|\nb|0|a|", 5, "QOS preemption loop"),
])
def test_invalid_sacctmgr_line_is_rejected_with_its_location(site, file_name, text, line_number,
                                                             expected_message):
    site.write(f"site/{file_name}", text)
    error_message = site.expect_error("check", "--policy", "site")
    assert f"site/{file_name}:{line_number}: " in error_message
    assert expected_message in error_message


@pytest.mark.parametrize("override, expected_text", [
    ("conf.JobSubmitPlugins=lua", "JobSubmitPlugins=lua"),
    ("conf.Licenses=matlab:4", "Licenses"),
    ("conf.PreemptMode=GANG", "GANG"),
    ("conf.SchedulerParameters.bf_busy_nodes=true", "bf_busy_nodes"),
    ("conf.PartitionName.gpu.OverSubscribe=FORCE:2", "OverSubscribe"),
    ("qos.high.GrpTRES=license/matlab=1", "license/matlab"),
    ("accounts.vision.MaxJobsAccrue=2", "MaxJobsAccrue"),
])
def test_unmodelled_setting_is_reported(site, override, expected_text):
    [unmodelled_setting] = run_check(site, override)["ignored"]
    assert expected_text in unmodelled_setting


@pytest.mark.parametrize("overrides, expected_code", [
    (["conf.AccountingStorageEnforce=qos"], "limits-not-enforced"),
    (["conf.AccountingStorageEnforce=limits"], "qos-not-enforced"),
    (["conf.AccountingStorageTRES=null"], "gpus-not-tracked"),
    (["conf.GresTypes=null"], "gpus-not-declared"),
    (["conf.PartitionName.gpu.TRESBillingWeights=null"], "gpus-not-billed"),
    (["conf.PriorityType=basic"], "weights-unused"),
    (["conf.PriorityWeightFairshare=0"], "shares-unused"),
    (["conf.PriorityWeightQOS=0"], "qos-priority-unused"),
    (["conf.PriorityWeightAge=0"], "no-ageing"),
    (["qos.normal.GrpTRES=gres/gpu=16"], "limit-hidden"),
    (["accounts.vision.GrpTRESMins=gres/gpu=60"], "budget-kills-jobs"),
    (["conf.PartitionName.gpu.MaxTime=2-0"], "short-backfill-window"),
    (["conf.PartitionName.gpu.MaxTime=UNLIMITED"], "no-time-limit"),
    (["conf.SchedulerParameters.bf_windw=5"], "unknown-option"),
    (["conf.SchedulerParameters.bf_window=50000"], "option-out-of-range"),
    (QOS_PREEMPTION[:2], "preemption-impossible"),
    (QOS_PREEMPTION[2:], "preemption-impossible"),
    (QOS_PREEMPTION + ["conf.JobRequeue=0"], "requeue-cancels"),
    (QOS_PREEMPTION + ["qos.normal.GraceTime=10"], "short-grace"),
])
def test_check_warns_about_misconfiguration(site, overrides, expected_code):
    assert expected_code in get_warning_codes(run_check(site, *overrides))


def test_override_keys_are_case_insensitive(site):
    rows = TWO_VISION_JOBS
    assert simulate_start_times(site, rows) == [0, 100]
    assert simulate_start_times(site, rows, "accounts.VISION.grptres.GRES/GPU=16") == [0, 0]
    assert simulate_start_times(site, rows, "accounts.vision.GrpTRES=null") == [0, 0]
    assert simulate_start_times(site, rows, "conf.accountingstorageenforce=qos") == [0, 0]
    # Overriding only the item gres/gpu preserves cpu=100 in GrpTRES.
    overrides = ["conf.DefCpuPerGPU=8", "accounts.vision.GrpTRES.gres/gpu=16"]
    assert simulate_start_times(site, rows, *overrides) == [0, 100]
    assert simulate_start_times(site, rows, overrides[0],
                                "accounts.vision.GrpTRES=gres/gpu=16") == [0, 0]


def test_item_override_applies_after_list_override(site):
    overrides = ["conf.SchedulerParameters=bf_busy_nodes,bf_window=5",
                 "conf.SchedulerParameters.bf_window=1440"]
    assert get_warning_codes(run_check(site, *overrides)) == {"ignored-setting"}


@pytest.mark.parametrize("override, expected_message", [
    ("accounts.visoin.GrpJobs=1", "did you mean 'vision'"),
    ("conf.PartitionName.gpus.MaxTime=5", "did you mean 'gpu'"),
    ("PriorityWeightAge=1", "policy.slurm.conf.PriorityWeightAge"),
    ("add_nodes.big=1", "partition 'big' is not defined"),
    ("accounts.research.Parent=vision", "cycle"),
])
def test_invalid_override_is_rejected(site, override, expected_message):
    arguments = make_set_arguments([override])
    assert expected_message in site.expect_error("check", "--policy", "site", *arguments)


def test_nodes_can_be_added_to_partition(site):
    job_row = "1,0,100,24,dana,product,,"
    assert simulate_start_times(site, job_row) == [None]
    assert simulate_start_times(site, job_row, "add_nodes.gpu=1") == [0]
    assert simulate_start_times(site, job_row, "conf.NodeName.g3={Gres: 'gpu:h100:8', CPUs: 64}",
                                "conf.PartitionName.gpu.Nodes=g[1-3]") == [0]
    event_arguments = ["--set", "events=[{at: 50, add: 1, pool: h100}]"]
    assert simulate_start_times(site, job_row, extra_arguments=event_arguments) == [50]


def test_events_accept_node_names_from_slurm_conf(site):
    drain_arguments = ["--set", "events=[{at: 0, drain: g2, for: 70}]"]
    job_row = "1,0,10,16,dana,product,,"
    assert simulate_start_times(site, job_row, extra_arguments=drain_arguments) == [70]
    assert simulate_start_times(site, job_row, "conf.DownNodes.g2.State=DRAIN") == [None]


def test_specified_cluster_replaces_conf_nodes(site):
    job_rows = "1,0,100,32,dana,product,,gpu 2,200,100,8,dana,product,,cpu"
    assert simulate_start_times(site, job_rows, extra_arguments=["--nodes", 4]) == [0, None]
    pools_override = "cluster.pools={gpu: {nodes: 4}, cpu: {nodes: 1}}"
    assert simulate_start_times(site, job_rows,
                                extra_arguments=["--set", pools_override]) == [0, 200]
    assumptions = site.run_json("check", "--policy", "site", "--nodes", 4)["assumptions"]
    assert "every partition that has GPUs" in json.dumps(assumptions)


UNKNOWN_NAME_JOBS = ("1,0,10,1,ada,product,, 2,0,10,1,eve,undefined,, 3,0,10,1,ada,vision,high, "
                     "4,0,10,1,ada,vision,gold, 5,0,10,1,ada,vision,,big 6,0,10,1,ada,,, "
                     "7,0,10,1,,Product,,")


def test_unknown_names_follow_accounting_storage_enforce(site):
    assert simulate_start_times(site, UNKNOWN_NAME_JOBS) == [None] * 5 + [0, 0]
    report = site.run_json("check", "--policy", "site", "--trace", "jobs.csv")
    rejections = [warning["message"] for warning in report["warnings"]
                  if warning["code"] == "jobs-refused"]
    assert len(rejections) == 4 and "2 of the jobs" in rejections[0]
    start_times = simulate_start_times(site, UNKNOWN_NAME_JOBS,
                                       "conf.AccountingStorageEnforce=null")
    assert start_times == [0] * 4 + [None, 0, 0]
    with h5py.File(site.directory / "r.h5") as result:
        team_names = result["teams/name"].asstr()[:]
        assert list(team_names[result["jobs/team"][:2]]) == ["vision", "undefined"]


def test_job_uses_qos_allowed_by_gpu_partition_without_qos_table(clustersim):
    clustersim.write("slurm.conf", CONF[:CONF.index("PartitionName")]
                     + "PartitionName=maintenance Nodes=ALL AllowQos=staff MaxTime=1\n"
                     "PartitionName=gpu Nodes=g[1-2] AllowQos=short,long\n")
    clustersim.write("jobs.csv", "submit,duration,gpus\n0,600,8\n")
    assert clustersim.run_json("run", "--policy", "slurm.conf",
                               "--trace", "jobs.csv")["completed"] == 1


def test_similar_idle_accounts_produce_one_misspelling_warning(site):
    site.write("site/dump", DUMP + "".join(f"Account - 'project{index}'\n" for index in range(5)))
    site.write("jobs.csv", TRACE_HEADER + "1,0,10,1,eve,project7,,")
    report = site.run_json("check", "--policy", "site", "--trace", "jobs.csv")
    assert [warning["code"] for warning in report["warnings"]].count("team-misspelt") == 1


def test_job_without_memory_request_allocates_all_node_memory(site):
    override = "conf.SelectTypeParameters=CR_Core_Memory"
    assert simulate_start_times(site, "1,0,100,1,dana,product,, " * 3, override) == [0, 0, 100]
    report = site.run_json("check", "--policy", "site", "--trace", "jobs.csv",
                           *make_set_arguments([override]))
    assert "whole-node-memory" in get_warning_codes(report)


SCRIPT = """sacctmgr -i add account research,product Fairshare=1
sacctmgr -i add account vision Parent=research GrpTRES=gres/gpu=4
sacctmgr -i modify account where name=research set Fairshare=3
sacctmgr -i modify account vision set GrpTRES=gres/gpu=16
sacctmgr -i add user ada Account=vision,product DefaultAccount=vision
sacctmgr -i modify user ada where account=product set MaxJobs=1
sacctmgr show account
"""


def test_sacctmgr_script_commands_apply_in_order(site):
    site.write("site/dump", SCRIPT)
    team_settings = {name: [team[key] for key in ("parent", "share", "ceiling")]
                     for name, team in run_check(site)["teams"].items()}
    assert team_settings == {"research": [None, 0.75, None], "product": [None, 0.25, None],
                             "vision": ["research", 0.75, 16]}
    assert simulate_start_times(site, TWO_VISION_JOBS) == [0, 0]
    assert simulate_start_times(site, TWO_VISION_JOBS.replace("vision", "product")) == [0, 100]


@pytest.mark.parametrize("command, expected_message", [
    ("add user eve", "requires an Account"),
    ("add user eve Account=visoin", "visoin"),
    ("delete account vision", "only a QOS can be removed"),
    ("modify account set Fairshare=2", "requires an entity name"),
    ("modfy account vision set Fairshare=2", "did you mean 'modify'"),
    ("add account 'unterminated", "unterminated quotation mark"),
])
def test_invalid_sacctmgr_command_is_rejected_with_its_location(site, command, expected_message):
    site.write("site/dump", f"{SCRIPT}sacctmgr {command}\n")
    error_message = site.expect_error("check", "--policy", "site")
    assert "dump:8: " in error_message and expected_message in error_message


def test_utf16_files_are_detected_in_site_directory(site):
    expected_report = run_check(site)
    for name, text in [("dump", DUMP), ("qos", QOS)]:
        (site.directory / "site" / name).write_text(text, encoding="utf-16")
    assert run_check(site) == expected_report
