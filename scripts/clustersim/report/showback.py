"""Showback: each team's GPU-hours and cost in each billing period."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ..errors import InputError, check_choice
from ..plot.arguments import index_runs_by_name
from ..queries import get_calendar
from ..result import Run

PERIOD_METRICS = ["gpu_hours", "budget_gpu_hours", "tree_gpu_hours", "owed_gpu_hours",
                  "delivered_gpu_hours", "jobs", "never_started", "wait_mean", "wait_p95",
                  "preemptions", "lost_gpu_hours"]
# The start of a cell that a spreadsheet evaluates. Some locales accept the full-width characters.
FORMULA_PATTERN = r"\s*[-+=@\uff0d\uff0b\uff1d\uff20]|[\t\r\n]"


@dataclass(frozen=True)
class BillingOptions:
    period: str  # "month" or "week"
    price_by_pool: dict[str, float]  # per GPU-hour; empty without --price
    currency: str

    def format_cost_header(self) -> str:
        return f"Cost, {self.currency}" if self.currency else "Cost"

    def format_price(self, price: float) -> str:
        amount = f"{price:,.2f}" if price == round(price, 2) else f"{price:g}"
        return f"{amount} {self.currency}".strip()

    def describe_prices(self) -> str:
        """Returns a sentence that lists the prices, or "" if there are none."""
        prices = set(self.price_by_pool.values())
        if not prices:
            return ""
        price_list = self.format_price(prices.pop()) if len(prices) == 1 else ", ".join(
            f"{self.format_price(price)} in {pool}" for pool, price in self.price_by_pool.items())
        return f"An allocated GPU-hour costs {price_list}, even if its work was lost."


def parse_prices(price_options: Sequence[str], pools: Sequence[str]) -> dict[str, float]:
    """Returns the price for each of `pools`, or an empty dict if there are no `price_options`.

    An option is "POOL=PRICE", or "PRICE" for the default.
    """
    prices: dict[str, float] = {}  # the default has the key ""
    for option in price_options:
        pool, _, amount = option.rpartition("=")
        if not re.fullmatch(r"\s*([0-9]{1,12}(\.[0-9]*)?|\.[0-9]+)\s*", amount):
            raise InputError(f"--price: {amount!r} is not a number such as 2.50; use a decimal "
                             "point, and --currency for the unit")
        if pool:
            check_choice("pool in --price", pool, pools)
        if pool in prices:
            target = f"pool {pool!r}" if pool else "the default"
            raise InputError(f"--price: duplicate price for {target}")
        prices[pool] = float(amount)
    if not prices:
        return {}
    for pool in pools:
        if pool not in prices and "" not in prices:
            raise InputError(f"--price: pool {pool!r} has no price; add a default with --price N")
    return {pool: prices[pool if pool in prices else ""] for pool in pools}


def parse_billing_options(runs: Sequence[Run], period: str | None, price_options: Sequence[str],
                          currency: str | None) -> BillingOptions:
    """Returns the values of --by, --price and --currency, validated against `runs`."""
    undated_runs = [run for run in runs if not get_calendar(run)]
    default_period = "week" if undated_runs else "month"
    period = default_period if period is None else period.lower()
    check_choice("period in --by", period, ("month", "week"))
    if period == "month" and undated_runs:
        raise InputError(f"{undated_runs[0].path}: the trace has no dates, which --by month "
                         "requires; use --by week")
    if currency and not price_options:
        raise InputError("--currency: requires --price")
    pools = list(dict.fromkeys(pool for run in runs for pool in run.pools.name))
    return BillingOptions(period, parse_prices(price_options, pools), currency or "")


def filter_by_period(table: pd.DataFrame, period: str) -> pd.DataFrame:
    """Returns the rows of `table` whose kind is `period`, with categorical names as str."""
    column_types = {name: str for name in ("team", "pool", "class") if name in table}
    return table[table.kind == period].astype(column_types)


def compute_usage_costs(run: Run, billing: BillingOptions) -> pd.DataFrame:
    """Returns the rows of /usage for the billing period, with a `cost` column added."""
    usage = filter_by_period(run.usage, billing.period)
    return usage.assign(cost=usage.gpu_hours * usage.pool.map(billing.price_by_pool).astype(float))


def build_showback_frame(run: Run, billing: BillingOptions) -> pd.DataFrame:
    """Returns the CSV rows of `run`: one for each period and team."""
    index_columns = ["start", "team"]
    periods = filter_by_period(run.periods, billing.period).set_index(index_columns)
    usage = compute_usage_costs(run, billing)
    frame = periods[["end", *PERIOD_METRICS]].copy()
    if billing.price_by_pool:
        frame["cost"] = usage.groupby(index_columns).cost.sum().reindex(frame.index).fillna(0)
        frame["currency"] = billing.currency
    breakdown = usage.assign(header="gpu_hours:" + usage.pool + ":" + usage["class"]).pivot_table(
        "gpu_hours", index_columns, "header", "sum")
    frame[list(breakdown)] = breakdown.reindex(frame.index).fillna(0)
    frame = frame.reset_index().rename(columns={"wait_mean": "wait_mean_s",
                                                "wait_p95": "wait_p95_s"})
    if calendar := get_calendar(run):
        for column_name in ("start", "end"):
            frame[column_name] = [calendar.to_datetime(time).isoformat(timespec="seconds")
                                  for time in frame[column_name]]
    frame.insert(1, "end", frame.pop("end"))
    return frame.assign(assumed="; ".join(dict.fromkeys(run.assumptions.topic)))


def format_csv_cell(value: object) -> object:
    """Returns `value` rounded, or prefixed with ' if a spreadsheet would parse it as a formula."""
    if isinstance(value, str):
        return "'" + value if re.match(FORMULA_PATTERN, value) else value
    if isinstance(value, float):
        return "" if math.isnan(value) else round(value, 4)
    return value


def render_showback_csv(runs: Sequence[Run], billing: BillingOptions) -> str:
    frames = {name: build_showback_frame(run, billing)
              for name, run in index_runs_by_name(runs).items()}
    frame = pd.concat(frames, names=["run", None]).reset_index("run")
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(frame.columns)
    writer.writerows(map(format_csv_cell, row) for row in frame.itertuples(index=False))
    return buffer.getvalue()
