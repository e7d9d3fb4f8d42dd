"""Tests that sacctmgr's output loads after it was concatenated, annotated or reformatted."""
import csv
import io

import pytest

from slurm_site import DUMP, run_check, simulate_start_times

HEADER = "Name|Priority|GraceTime|PreemptMode|UsageFactor|GrpTRES\n"
NORMAL_ROW = "normal|5|00:00:00|cluster|1.000000|\n"
HIGH_ROW = "high|10|00:02:00|cluster|0.250000|cpu=64,gres/gpu=12\n"
QOS_TABLE = HEADER + NORMAL_ROW + HIGH_ROW
EXPECTED_QOS = {"normal": {"Priority": 5}, "high": {"Priority": 10, "GrpTRES": 12}}


def format_delimited(table, **writer_options):
    output = io.StringIO()
    csv.writer(output, **writer_options).writerows(line.split("|") for line in table.splitlines())
    return output.getvalue()


def format_fixed_width(table, width=20):
    """Format `table` like sacctmgr without -P, which truncates a long cell and appends '+'."""
    header, *rows = [line.split("|") for line in table.splitlines()]
    return "".join(
        "".join(f"{cell if len(cell) <= width else cell[:width - 1] + '+':>{width}} "
                for cell in row) + "\n"
        for row in [header, ["-" * width] * len(header), *rows])


def load_qos(site, table):
    site.write("site/export.txt", table)
    (site.directory / "site/qos").unlink()
    report = run_check(site)
    assert report["ignored"] == [] and set(report["teams"]) == {"research", "product", "vision"}
    return report["read"]["QOS"]


EQUIVALENT_TABLES = {
    "total": QOS_TABLE + "Total|15|||1.25|\n",
    "lower_case_total": QOS_TABLE + "total|15|||1.25|\n",
    "short_total": QOS_TABLE + "Grand Total:|15\n",
    "subtotal": HEADER + NORMAL_ROW + "Subtotal|5||||\n" + HIGH_ROW + "Average|7.5||||\n",
    "total_without_preempt_mode": "Name|Priority|GrpTRES\nnormal|5|\nhigh|10|gres/gpu=12\n"
                                  "TOTAL|15|gres/gpu=12\n",
    "total_outside_name_column": "ID|Name|Priority|GrpTRES\n1|normal|5|\n2|high|10|gres/gpu=12\n"
                                 "Total||15|\n",
    "concatenated": QOS_TABLE + "\ufeff" + QOS_TABLE,
    "different_headers": HEADER + NORMAL_ROW + "GrpTRES|Name|Priority|\ngres/gpu=12|high|10|\n",
    "titles": "QOS - March\nName\n" + HEADER + NORMAL_ROW + "$ sacctmgr -P show qos high\n" + HEADER
              + HIGH_ROW + "Exported on 1 March|||||\n(2 rows)\n",
    "markdown": "```\n" + "".join(f"| {line} |\n" for line in
                                  (HEADER + "---|" * 5 + "---\n" + NORMAL_ROW + HIGH_ROW).split())
                + "```\n",
    "commas": format_delimited(QOS_TABLE),
    "tabs": format_delimited(QOS_TABLE, delimiter="\t"),
    "quoted": format_delimited(QOS_TABLE, delimiter="|", quoting=csv.QUOTE_ALL),
    "decimal_commas": format_delimited(QOS_TABLE.replace(".", ","), delimiter=";"),
    "float_integers": QOS_TABLE.replace("|10|", "|10.0|"),
    "spaced_header": QOS_TABLE.replace("GrpTRES", "Grp TRES").replace("GraceTime", "grace_time"),
    "fixed_width": format_fixed_width(QOS_TABLE),
    "fixed_width_concatenated": (format_fixed_width(QOS_TABLE + "Total|15||||\n")
                                 + "lab\n$ sacctmgr show qos name=normal,high\n"
                                 + format_fixed_width(QOS_TABLE, width=24)),
}


@pytest.mark.parametrize("variant", EQUIVALENT_TABLES)
def test_qos_table_variant_defines_same_qos(site, variant):
    assert load_qos(site, EQUIVALENT_TABLES[variant]) == EXPECTED_QOS


@pytest.mark.parametrize("table, name", [
    (QOS_TABLE + "total|15|00:00:00|cluster|1.000000|\n", "total"),
    (QOS_TABLE + "total|15|00:00:00|cluster|1.000000|\nTotal|30||||\n", "total"),
    (QOS_TABLE + "Total|15|00:00:00|cluster|1.000000|\n", "total"),
    ("Name|Priority\nnormal|5\nhigh|10\ntotal|15\n", "total"),
    (QOS_TABLE + "qos-debug|15|00:00:00|cluster|1.000000|\n", "qos-debug"),
    (QOS_TABLE + "name|15|00:00:00|cluster|1.000000|\n", "name"),
])
def test_qos_named_like_keyword_is_loaded(site, table, name):
    qos = load_qos(site, table)
    assert set(qos) == {"normal", "high", name} and qos[name] == {"Priority": 15}


def test_account_named_total_is_loaded(site):
    site.write("site/dump", DUMP + "Account - 'total':Description='a,name,b':GrpTRES=gres/gpu=3\n")
    assert run_check(site)["teams"]["total"]["ceiling"] == 3


@pytest.mark.parametrize("table, expected_message", [
    (QOS_TABLE + HEADER + NORMAL_ROW.replace("5", "6"),
     "qos:5: QOS 'normal' was already defined at line 2, with different values"),
    (format_fixed_width(QOS_TABLE, width=13), "qos:4: the row has a truncated cell"),
    (format_fixed_width(QOS_TABLE).replace("high", "  high"), "qos:4: the row is not aligned"),
    (QOS_TABLE.replace("|", ","), "qos:3: the row has 7 fields, but the header has 6"),
    (NORMAL_ROW + HIGH_ROW, "qos: unrecognized format"),
    ("", "qos: unrecognized format"),
])
def test_invalid_qos_table_is_rejected(site, table, expected_message):
    (site.directory / "site/qos").write_text(table)
    assert expected_message in site.expect_error("check", "--policy", "site")
    assert "QOS" not in run_check(site, "qos=none")["read"]


def test_trace_in_site_directory_is_not_detected_as_site_file(site):
    expected_report = run_check(site)
    site.write("site/jobs.csv", "user,name,submit,duration,gpus,priority\nuser-1,train,0,10,1,5\n")
    assert run_check(site) == expected_report


def test_concatenated_dumps_must_have_same_cluster(site):
    expected_report = run_check(site)
    site.write("site/dump", DUMP + "\ufeff" + DUMP)
    assert run_check(site) == expected_report
    site.write("site/dump", DUMP + DUMP.replace("'lab'", "'other'"))
    assert ("dump:11: cluster 'other' follows cluster 'lab'"
            in site.expect_error("check", "--policy", "site"))


def test_script_accepts_sudo_and_continuation_lines(site):
    script = ("sudo sacctmgr -i add account vision \\\r\n"
              "  Description='team #1' GrpTRES=gres/gpu=4\r\n")
    site.write("site/dump", script)
    assert run_check(site)["teams"]["vision"]["ceiling"] == 4
    site.write("site/dump", script + "sacctmgr add user eve\n")
    assert "dump:3: " in site.expect_error("check", "--policy", "site")


RESERVATION_TABLE = ("Cluster|Name|TimeStart|TimeEnd|UnusedWall|NodeName\n"
                     "lab|Total|2026-01-01T00:00:00|2026-01-01T00:05:00|0.000000|g1,g2\n")
RESERVATION_TABLES = {
    "total": RESERVATION_TABLE + "Total||||0.000000|\n",
    "concatenated": RESERVATION_TABLE * 2,
    "commas": format_delimited(RESERVATION_TABLE.replace("Time", "Time ")),
    "fixed_width": format_fixed_width(RESERVATION_TABLE),
    "month_names": RESERVATION_TABLE.replace("2026-01-01T", "1 Jan 2026 "),
    "unix_times": "Name|TimeStart|TimeEnd|NodeName\nr|1767225600|1767225900|g1\n",
}


@pytest.mark.parametrize("variant", RESERVATION_TABLES)
def test_reservation_table_variant_blocks_same_interval(site, variant):
    site.write("site/export.txt", RESERVATION_TABLES[variant])
    assert simulate_start_times(site, "1,2026-01-01T00:00:00,10,16,dana,product,,") == [300]


@pytest.mark.parametrize("start_time", ["46023", "20260102", "01/02/2026 08:00"])
def test_ambiguous_reservation_date_is_rejected(site, start_time):
    site.write("site/export.txt", f"Name|TimeStart|Duration|NodeName\nr|{start_time}|60|g1\n")
    assert ("export.txt:2: StartTime must be a date"
            in site.expect_error("check", "--policy", "site"))
