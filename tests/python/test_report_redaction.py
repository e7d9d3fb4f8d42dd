"""Tests that reports redact inactive users, passwords and directory paths."""

import clustersim as package

SLURM_CONF = """NodeName=n1 CPUs=8 Gres=gpu:8
PartitionName=gpu Nodes=n1 Default=YES MaxTime=2-0 AllowGroups=zelda
GresTypes=gpu
SelectType=select/cons_tres
PriorityType=priority/multifactor
AccountingStorageEnforce=associations,limits
AccountingStoragePass=hunter2
JobSubmitPlugins=/opt/private/lua
"""
ACCOUNTS = """Cluster - 'c'
Parent - 'root'
Account - 'vision':Fairshare=7
Account - 'yorick_lab'
Parent - 'vision'
User - 'ada'
User - 'zelda':MaxJobsAccrue=3
User - 'xavier':Partition='gpu'
Parent - 'yorick_lab'
User - 'yorick'
"""
TRACE = "submit,duration,gpus,team,user\n0,1h,8,vision,ada\n"
PRIVATE_TEXTS = ("zelda", "xavier", "yorick", "hunter2", "/opt/private")


def write_site(clustersim):
    clustersim.write("site/slurm.conf", SLURM_CONF)
    clustersim.write("site/accounts.cfg", ACCOUNTS)
    clustersim.write("jobs.csv", TRACE)


def test_slurm_reports_list_policy_without_private_settings(clustersim, render_report):
    write_site(clustersim)
    clustersim.write("site.yaml", f"policy: {clustersim.directory}/site\ntrace: jobs.csv\n")
    clustersim("run", "site.yaml", "-o", "slurm.h5")
    clustersim("run", "site.yaml", "--policy", "fifo", "-o", "fifo.h5")
    assert "user 'zelda'" in " ".join(package.load("slurm.h5").assumptions.text)
    pages = [render_report("slurm.h5"), render_report("fifo.h5"),
             render_report(*(clustersim.directory / name for name in ("slurm.h5", "fifo.h5")))]
    for html in pages:
        assert [text for text in (*PRIVATE_TEXTS, str(clustersim.directory)) if text in html] == []
    for setting in ("PriorityType=priority/multifactor", "MaxTime=2-0", "Fairshare=7"):
        assert setting in pages[0]


def test_team_settings_list_only_users_with_jobs(clustersim, render_report):
    clustersim.write("jobs.csv", TRACE)
    clustersim("run", "--trace", "jobs.csv", "--nodes", 1, "-o", "run.h5", "--set",
               "teams={vision: {users: {ada: {ceiling: 8}, zelda: {ceiling: 2}}}}")
    html = render_report("run.h5")
    assert "ada (ceiling 8, share 1)" in html and "zelda" not in html


def test_sweep_report_omits_common_directory_and_users(clustersim, render_report):
    write_site(clustersim)
    trace_paths = [str(clustersim.write(f"{month}/jobs.csv", TRACE)) for month in ("may", "june")]
    clustersim.write("sweep.yaml", "scenario: {policy: site, trace: jobs.csv}\n"
                                   f"grid: {{trace: {trace_paths}}}\n")
    clustersim("sweep", "sweep.yaml", "-o", "sweep.h5")
    html = render_report("sweep.h5")
    assert ">may/jobs.csv<" in html and ">june/jobs.csv<" in html
    assert [text for text in (*PRIVATE_TEXTS, str(clustersim.directory)) if text in html] == []
