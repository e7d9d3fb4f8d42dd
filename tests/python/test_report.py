"""`clustersim report`, with its HTML loaded in a real browser."""

import base64
import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

import clustersim as package

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-sync", "--disable-background-networking", "--disable-component-update",
                  "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in CHROMIUM_FLAGS:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def load_report(browser, clustersim):
    """Returns a function that runs `clustersim report` with its arguments, checks that the page is
    self-contained, and returns the page's text and table rows."""
    def run_and_load(*arguments):
        assert clustersim("report", *arguments, "-o", "page.html").stderr == ""
        page_url = (clustersim.directory / "page.html").as_uri()
        browser.get("about:blank")
        browser.get_log("performance")
        browser.get(page_url)
        events = [json.loads(log_entry["message"])["message"]
                  for log_entry in browser.get_log("performance")]
        requests = [event["params"]["request"]["url"] for event in events
                    if event["method"] == "Network.requestWillBeSent"]
        assert [url for url in requests if not url.startswith("data:")] == [page_url]
        assert browser.get_log("browser") == []
        assert browser.execute_script(
            "return document.images.length > 0 && document.scripts.length == 0 && "
            "[...document.images].every(image => image.naturalWidth > 0 && image.alt)")
        return browser.execute_script(
            "const normalizeSpaces = text => text.replaceAll('\\xa0', ' ');"
            "return [normalizeSpaces(document.body.innerText),"
            "[...document.querySelectorAll('tr')].map("
            "row => [...row.cells].map(cell => normalizeSpaces(cell.textContent)))]")
    return run_and_load


def test_report_bills_by_month_pool_and_class(
        clustersim, dated_scenario, load_report, browser, read_showback_rows):
    clustersim("run", dated_scenario, "-o", "dated.h5")
    text, rows = load_report("dated.h5", "--price", "2.50", "--price", "infer=1",
                             "--currency", "EUR", "--csv", "showback.csv")
    for phrase in ("January 2025", "February 2025", "referred to the capacity council",
                   "868 per month, soft", "1.00 EUR in infer, 2.50 EUR in train"):
        assert phrase in text
    # A day's budget is 868 / 31 = 28 in January, and 868 / 28 = 31 in February.
    assert ["a", "infer", "48", "–", "–", "48", "28", "171.4%", "48.00"] in rows
    assert ["b", "train", "–", "80", "20", "100", "–", "–", "250.00"] in rows
    assert ["All teams", "all", "96", "80", "20", "196", "–", "–", "346.00"] in rows
    assert base64.b64decode(browser.print_page()).startswith(b"%PDF")

    csv_rows = read_showback_rows()
    assert [(row["start"], row["team"], row["budget_gpu_hours"], row["cost"])
            for row in csv_rows] == [
        ("2025-01-31T00:00:00+01:00", "a", "28.0", "48.0"),
        ("2025-02-01T00:00:00+01:00", "a", "31.0", "48.0"),
        ("2025-02-01T00:00:00+01:00", "b", "", "250.0")]
    assert csv_rows[2]["gpu_hours:train:batch"] == "20.0"
    assert csv_rows[2]["wait_mean_s"] == "18000.0"


def test_report_lists_verdicts_and_conflicts_and_counts_parent_once(
        preemption_scenario, violation_overrides, load_report):
    overrides = {**violation_overrides, "teams.all": {"quota": 8}, "teams.prod.parent": "all",
                 "teams.research.parent": "all"}
    package.run(preemption_scenario, overrides, output="violation.h5")
    _, rows = load_report("violation.h5")
    assert ["floor", "prod", "broken"] in [row[:3] for row in rows]
    assert ["1:30:00", "urgent (prod)", "long (research)",
            "The blocking job was within its protected run time"] in rows
    # The GPU-hours of the two classes, their total, and the job count.
    total_row = next(row for row in rows if row[0] == "All teams")
    assert total_row[1:4] + total_row[6:7] == ["80", "4", "84", "2"]


def test_report_escapes_names_in_html_and_csv(unsafe_names, load_report, read_showback_rows):
    text, rows = load_report("unsafe.h5", "--csv", "showback.csv", "--title", "</title><b>")
    assert "</title><b>" in text and "Assumptions" in text
    assert set(unsafe_names) <= {row[0] for row in rows}
    csv_teams = {row["team"] for row in read_showback_rows()}
    assert csv_teams == {*unsafe_names, "'=cmd()"} - {"=cmd()"}


def test_report_compares_multiple_runs(clustersim, preemption_scenario, load_report):
    for policy in ("fifo", "cohort"):
        clustersim("run", preemption_scenario, "--policy", policy, "--set", "teams.prod.floor=0",
                   "-o", f"{policy}.h5")
    text, rows = load_report("fifo.h5", "cohort.h5", "--price", "1")
    assert ["Lost work, GPU-hours", "0", "4"] in rows and ["Cost", "84.00", "88.00"] in rows
    assert ["prod", "8.5 h", "0 s ▼"] in rows and ["research", "0 s", "1 h ▲"] in rows
    assert "different measurement windows" in text  # each window ends with its run


def test_report_labels_recorded_run(clustersim, load_report):
    clustersim.write("log.csv", "team,submit,start,duration,gpus\n"
                     "a,2025-03-03 08:00,2025-03-03 10:00,3600,8\n")
    package.run(trace="log.csv", nodes=1, policy="recorded", output="log.h5",
                set={"promises": [{"wait": {"max": "1h"}}]})
    text, rows = load_report("log.h5")
    assert "AS RECORDED" in text and "recorded in the trace" in text and "March 2025" in text
    assert ["wait", "all jobs", "broken"] in [row[:3] for row in rows]


def test_sweep_report_has_curves_and_points(clustersim, grid_sweep, load_report):
    clustersim("sweep", grid_sweep, "-o", "grid.h5")
    text, rows = load_report("grid.h5")
    assert "Metrics by cluster.nodes" in text
    assert [row[3] for row in rows[1:]] == ["2.5 min"] * 2 + ["50 s"] * 2 + ["0 s"] * 2
    assert "no showback table" in clustersim.expect_error("report", "grid.h5", "--csv", "grid.csv")


def test_report_defaults_to_result_directory_and_is_reproducible(clustersim, preemption_scenario):
    clustersim("run", preemption_scenario)
    clustersim.write("pandas.py", "raise SystemExit('imported from the working directory')")
    assert clustersim("report", "results/preemption.h5").stdout == "Wrote results/preemption.html\n"
    clustersim("report", "results/preemption.h5", "-o", "again.html")
    assert ((clustersim.directory / "again.html").read_bytes()
            == (clustersim.directory / "results/preemption.html").read_bytes())


@pytest.mark.parametrize("arguments, cause", [
    ("", "missing argument"),
    ("nonexistent.h5", "nonexistent.h5: cannot read"),
    ("preemption.yaml", "preemption.yaml: is not a result"),
    ("run.h5 -o run.h5", "is an input"),
    ("run.h5 --csv other.h5", "other.h5: is a result"),
    ("run.h5 --csv -o page.html", "--csv: expected an output file name"),
    ("run.h5 --csv run.html", "must be different files"),
    ("run.h5 -o nonexistent/page.html", "the parent directory does not exist"),
    ("run.h5 --by month", "has no dates"),
    ("run.h5 --price 2,50", "use a decimal point"),
    ("run.h5 --price defalt=2", "did you mean 'default'"),
    ("run.h5 --by week --by week --prise 2", "did you mean '--price'"),
])
def test_invalid_usage_prints_one_error_and_writes_nothing(
        clustersim, preemption_scenario, arguments, cause):
    clustersim("run", preemption_scenario, "-o", "run.h5")
    shutil.copy("run.h5", "other.h5")
    initial_files = sorted(os.listdir())
    assert cause in clustersim.expect_error("report", *arguments.split())
    assert sorted(os.listdir()) == initial_files


def test_missing_python_dependency_error_has_install_hint(
        clustersim, preemption_scenario, monkeypatch):
    clustersim("run", preemption_scenario, "-o", "run.h5")
    # -S hides the site-packages directories.
    wrapper = clustersim.write("python-wrapper",
                               f'#!/bin/sh\nexec {os.environ["CLUSTERSIM_PYTHON"]} -S "$@"\n')
    wrapper.chmod(0o755)
    for python, cause in ((wrapper, "lacks h5py, jinja2, matplotlib, pandas, yaml"),
                          ("nonexistent", "nonexistent cannot be run")):
        monkeypatch.setenv("CLUSTERSIM_PYTHON", str(python))
        message = clustersim("report", "run.h5", status=3).stderr
        assert cause in message and "apt-get install python3-h5py" in message
