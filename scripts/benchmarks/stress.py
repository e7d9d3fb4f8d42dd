"""Worst-case workloads. Each result is checked for the property that causes the worst case."""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from .runs import benchmark_simulation
from .timing import BenchmarkRunner, Cases
from .workloads import MILLION, JobRows, Workload

if TYPE_CHECKING:
    from clustersim import Result

MINUTE, WEEK, YEAR = 60, 7 * 86400, 365 * 86400
MIN_QUEUE_LENGTH = 100_000
MIN_PREEMPTION_COUNT = 100_000
POLICIES = ["fair-share", "cohort", "preempt"]


def zero_submit_times(jobs: JobRows) -> JobRows:
    return ({**job, "submit": 0} for job in jobs)


def assign_unique_time_limits(jobs: JobRows) -> JobRows:
    """Adds each job's index, in milliseconds, to its time limit, a multiple of 15 minutes."""
    return ({**job, "time_limit": f"{int(str(job['time_limit'])) + index / 1000:.3f}"}
            for index, job in enumerate(jobs))


def assign_unique_priorities(jobs: JobRows) -> JobRows:
    """Uses a prime stride, so that the priorities are not in submission order."""
    return ({**job, "priority": index * 7919 % MILLION} for index, job in enumerate(jobs))


def make_job_row(job_id: str, submit_time: int, duration: int, gpus: int,
                 job_class: str) -> dict[str, object]:
    return {"id": job_id, "submit": submit_time, "duration": duration, "time_limit": duration,
            "gpus": gpus, "team": "t2", "class": job_class}


def prepend_blocked_job(jobs: JobRows) -> JobRows:
    """Prepends a high-priority job that cannot start until a non-preemptible 20-week job ends."""
    yield make_job_row("blocking", 0, 20 * WEEK, 8, "serving")
    yield {**make_job_row("blocked", 0, 60 * MINUTE, 1020, "training"), "priority": 99}
    yield from jobs


def add_periodic_reclaims(jobs: JobRows) -> JobRows:
    """Team t1 fills the cluster with one-GPU jobs, and t2 reclaims its half every 30 minutes."""
    reclaim_time = 0
    for job in jobs:
        if int(str(job["submit"])) >= reclaim_time:
            yield make_job_row(f"reclaim-{reclaim_time}", reclaim_time, 5 * MINUTE, 4096,
                               "training")
            reclaim_time += 30 * MINUTE
        yield {**job, "team": "t1", "gpus": 1, "class": "batch"}


def has_long_queue(result: "Result") -> bool:
    jobs = result.jobs
    return bool((jobs.submit + jobs.wait > jobs.submit.max()).sum() >= MIN_QUEUE_LENGTH)


def has_simultaneous_arrivals(result: "Result") -> bool:
    return len(result.jobs) == MILLION and bool(result.jobs.submit.max() == 0)


def has_many_users(result: "Result") -> bool:
    return bool(result.jobs.team.nunique() == 1000 and result.jobs.user.nunique() >= 9990)


def has_blocked_job(result: "Result") -> bool:
    return bool(result.jobs.wait[result.jobs.gpus.idxmax()] >= 10 * WEEK)


def has_mass_preemption(result: "Result") -> bool:
    """For a policy without preemption, checks instead that the reclaiming jobs have long waits."""
    preemption_count = result.summary["preemptions"]
    if preemption_count == 0:
        return bool(result.jobs[result.jobs.team == "t2"].wait.mean() > 30 * MINUTE)
    return bool(preemption_count >= MIN_PREEMPTION_COUNT
                and result.attempts.end.value_counts().max() >= 1000)


def is_idle_for_decade(result: "Result") -> bool:
    return bool(result.jobs.submit.max() > 9.9 * YEAR and result.summary["utilization"] < 0.01)


@dataclass(frozen=True)
class StressCase:
    name: str
    workload: Workload
    predicate: Callable[["Result"], bool]
    target: float = 17  # calibration units; the default is that of large-1000-teams-3
    unique_column: str = "id"  # a trace column whose values must all differ


STRESS_CASES = [
    StressCase("instant", Workload(0.9, transform=zero_submit_times), has_simultaneous_arrivals),
    StressCase("limits", Workload(100, job_count=150_000, transform=assign_unique_time_limits),
               has_long_queue, target=4, unique_column="time_limit"),
    StressCase("priorities", Workload(100, job_count=150_000, transform=assign_unique_priorities),
               has_long_queue, target=4, unique_column="priority"),
    StressCase("users", Workload(1.5, gpus=16_000, team_count=1000, users_per_team=10),
               has_many_users),
    StressCase("blocked", Workload(0.9, transform=prepend_blocked_job), has_blocked_job, target=8),
    StressCase("evictions", Workload(6, gpus=8192, team_count=2, job_count=200_000,
                                     transform=add_periodic_reclaims),
               has_mass_preemption, target=4),
    StressCase("decade", Workload(0.001, duration="3650d"), is_idle_for_decade, target=1),
]


def has_expected_properties(case: StressCase, runner: BenchmarkRunner) -> bool:
    """Returns whether the trace and the latest result of `case` satisfy its conditions."""
    import clustersim
    import pandas
    trace = pandas.read_csv(case.workload.write_trace(runner), usecols=[case.unique_column],
                            dtype=str)
    return (bool(trace[case.unique_column].is_unique)
            and case.predicate(clustersim.load(runner.result_path)))


def benchmark_stress_case(name: str, case: StressCase, policy: str,
                          runner: BenchmarkRunner) -> None:
    scenario_path = case.workload.write_scenario(runner)
    measurement = benchmark_simulation(runner, name, [scenario_path, "--policy", policy],
                                       case.target)
    if measurement.is_timed_out:
        return
    # A subprocess imports pandas and loads the result, to limit this process's peak memory.
    with ProcessPoolExecutor(1) as executor:
        if not executor.submit(has_expected_properties, case, runner).result():
            sys.exit(f"{name}: {case.predicate.__name__} is false, or the trace column "
                     f"{case.unique_column} has duplicates")


CASES: Cases = {
    (name := f"{case.name}-{policy}"): partial(benchmark_stress_case, name, case, policy)
    for case in STRESS_CASES for policy in POLICIES}
