"""Scenarios for the tests of the Python package. Each fixture writes its files to the test's
temporary directory."""

import base64
import csv
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
plt.switch_backend("agg")

IMAGE_PATTERN = r'data:image/svg\+xml;base64,([^"]+)'
# Each name has metacharacters of HTML, spreadsheets, mathtext or matplotlib legends.
UNSAFE_NAMES = ["<script>alert(1)</script>", "=cmd()", r"$\frac{$", "_hidden"]


@pytest.fixture(autouse=True)
def isolate_environment(clustersim, monkeypatch):
    monkeypatch.setenv("CLUSTERSIM", str(clustersim.path))
    monkeypatch.setenv("CLUSTERSIM_PYTHON", sys.executable)
    monkeypatch.chdir(clustersim.directory)
    yield
    plt.close("all")


@pytest.fixture
def read_showback_rows(clustersim):
    def read_rows():
        with open(clustersim.directory / "showback.csv", encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))
    return read_rows


@pytest.fixture
def render_report(clustersim):
    """Returns a function that runs `clustersim report` with its arguments, and returns the HTML
    followed by the text of its SVG images."""
    def render_html(*arguments):
        clustersim("report", *arguments, "-o", "page.html")
        html = (clustersim.directory / "page.html").read_text()
        images = [base64.b64decode(data).decode() for data in re.findall(IMAGE_PATTERN, html)]
        text = re.sub(IMAGE_PATTERN, "", html) + "".join(re.findall("<text.*", "".join(images)))
        return text.replace("\N{NO-BREAK SPACE}", " ")
    return render_html


@pytest.fixture
def preemption_scenario(clustersim):
    """A 10 h research job borrows the whole node. At 1.5 h, prod reclaims its half for 1 h. The
    research job loses the 0.5 h since its checkpoint (4 GPU-hours), and ends at 11.5 h."""
    clustersim.write("preemption.csv", "id,team,class,submit,duration,gpus\n"
                     "long,research,batch,0,36000,8\nurgent,prod,serving,5400,3600,4\n")
    return clustersim.write("preemption.yaml", """
        cluster: {nodes: 1}
        trace: preemption.csv
        teams: {prod: {quota: 4, floor: 4}, research: {quota: 4}}
        checkpoint: {interval: 1h, write: 60s, restore: 0}
        policy: cohort
        measure: {from: 0, to: end}
        """).name


@pytest.fixture
def violation_overrides():
    """Overrides for `preemption_scenario` that protect the research job for 2 h. The prod job then
    waits 30 min for its floor, which breaks a promise of 5 min."""
    return {"classes.batch.protected": "2h",
            "promises": [{"floor": {"team": "prod", "gpus": 4, "within": "5m"}}]}


@pytest.fixture
def dated_scenario(clustersim):
    """In Berlin time, team `a` uses 2 GPUs of pool `infer` for the last 24 h of January and the
    first 24 h of February. On 1 February, `b` uses 8 GPUs of `train` for 10 h, then 4 for 5 h."""
    clustersim.write("dated.csv", "id,team,class,submit,duration,gpus\n"
                     "1,a,serving,2025-01-31 00:00,172800,2\n"
                     "2,b,training,2025-02-01 02:00,36000,8\n"
                     "3,b,batch,2025-02-01 02:00,18000,4\n")
    return clustersim.write("dated.yaml", """
        cluster: {pools: {infer: {nodes: 1}, train: {nodes: 1}}}
        trace: dated.csv
        teams:
          a: {pools: [infer], budget: {gpu_hours: 868, per: month}}
          b: {pools: [train], quota: {20:00-06:00: 8, else: 4}}
        arbiter: the capacity council
        timezone: Europe/Berlin
        policy: fifo
        measure: {from: 0, to: end}
        """).name


@pytest.fixture
def unsafe_names(clustersim):
    """Writes unsafe.h5, a run whose jobs preempt each other and have UNSAFE_NAMES as their ids,
    teams and classes. Returns those names."""
    rows = [f"{name},{name},{name},{index},{100 * index},3600,8\n"
            for index, name in enumerate(UNSAFE_NAMES)]
    clustersim.write("unsafe.csv", "id,team,class,priority,submit,duration,gpus\n" + "".join(rows))
    clustersim("run", "--trace", "unsafe.csv", "--nodes", 1, "--policy", "cohort",
               "--set", "teams={idle: {quota: 8}}", "--set", "policy.admission=none",
               "--set", "measure.to=end", "-o", "unsafe.h5")
    return UNSAFE_NAMES


@pytest.fixture
def grid_sweep(clustersim):
    """A sweep of four 100 s jobs that each fill a node. The mean wait is 150 s on one node, 50 s on
    two, and 0 on four."""
    clustersim.write("four.csv", "submit,duration,gpus\n" + "0,100,8\n" * 4)
    clustersim.write("four.yaml", "cluster: {nodes: 1}\ntrace: four.csv\npolicy: fifo\n")
    return clustersim.write("grid.yaml", "scenario: four.yaml\nseeds: 2\n"
                            "grid: {cluster.nodes: [1, 2, 4], policy: [fifo, sjf]}\n").name
