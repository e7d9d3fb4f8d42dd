"""Tests synthetic workloads: bursts, percentiles, presets, and specs fitted to a trace."""

import numpy
import pandas
import pytest

WEEK = 7 * 86400


def generate_jobs(clustersim, *arguments):
    clustersim("trace", "generate", *arguments, "-o", "out.csv")
    return pandas.read_csv(clustersim.directory / "out.csv")


def generate_from_spec(clustersim, text):
    return generate_jobs(clustersim, clustersim.write("spec.yaml", text))


def compute_ks_statistic(first_sample, second_sample):
    values = numpy.union1d(first_sample, second_sample)
    cdfs = [numpy.sort(sample).searchsorted(values, "right") / len(sample)
            for sample in (first_sample, second_sample)]
    return abs(cdfs[0] - cdfs[1]).max()


def test_small_sample_matches_percentiles(clustersim):
    jobs = generate_from_spec(clustersim, "{jobs: 400, gpus: 8, teams: 1, "
                              "duration: {percentiles: {10: 100, 50: 10000, 100: 40000}}}")
    assert list(jobs.duration.quantile([0.05, 0.3, 0.5, 0.75])) == pytest.approx(
        [100, 1000, 10000, 20000], rel=0.05)


def test_growth_scales_duration_with_size(clustersim):
    jobs = generate_from_spec(clustersim, "{jobs: 50, gpus: 8, sizes: {1: 1, 16: 1}, "
                              "duration: {median: 100, sigma: 0, growth: 0.5}}")
    assert set(zip(jobs.gpus, jobs.duration)) == {(1, 100), (16, 400)}


def test_bursts_group_similar_jobs_without_changing_sizes_or_durations(clustersim):
    spec = "jobs: 5000\ngpus: 1\nteams: 1\nusers: 9\n"
    baseline_jobs = generate_from_spec(clustersim, spec)
    jobs = generate_from_spec(clustersim, spec + "bursts: {jobs: 5, gap: 0}")
    bursts = jobs.groupby("submit")
    assert sorted(zip(jobs.gpus, jobs.duration)) == sorted(
        zip(baseline_jobs.gpus, baseline_jobs.duration))
    assert bursts.size().max() == bursts.size().median() == 5
    assert bursts.gpus.nunique().max() == bursts.user.nunique().max() == 1
    assert (bursts.duration.max() / bursts.duration.min()).max() < 4


def test_activity_weights_arrivals_by_interval(clustersim):
    jobs = generate_from_spec(clustersim, "{span: 3w, gpus: 10, sizes: 1, duration: 1h, "
                              "activity: [1, 0, 3]}")
    assert dict((jobs.submit // WEEK).value_counts(normalize=True)) == pytest.approx(
        {0: 0.25, 2: 0.75}, abs=0.03)


@pytest.mark.parametrize("preset, mean_gpus, median_duration, mean_duration", [
    ("philly", 1.928, 874, 18006), ("helios", 3.716, 206, 6652),
    ("acme", 5.68, 122, 1414), ("acme-kalos", 26.77, 124, 1260),
])
def test_preset_matches_published_statistics(clustersim, preset, mean_gpus, median_duration,
                                             mean_duration):
    """The expected values are from AcmeTrace's cluster_summary.csv."""
    jobs = generate_jobs(clustersim, preset, "--set", "jobs=100000")
    assert [jobs.gpus.mean(), jobs.duration.median(), jobs.duration.mean()] == pytest.approx(
        [mean_gpus, median_duration, mean_duration], rel=0.1)


def test_load_overriding_preset_refers_to_cluster(clustersim):
    clustersim.write("base.yaml", "{span: 10d, gpus: 999, sizes: 1, duration: 10m}")
    clustersim.write("s.yaml", "{cluster: 2, policy: fifo, measure: {from: 0, to: 10d}, "
                     "trace: {generate: {preset: base.yaml, load: 0.5}}}")
    assert clustersim.run_json("run", "s.yaml")["offered_load"] == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize("arguments, expected_message", [
    (["phily"], "did you mean 'philly'"),
    (["in.csv"], "to fit one to a trace, use --like"),
    ([], "either a workload specification"),
    (["philly", "--like", "in.csv"], "either a workload specification"),
    (["--like", "in.csv"], "submit times span less than 1 s"),
    (["philly", "--set", "duration={percentiles: {50: 1h, 90: 1m}}"], "in ascending order"),
    (["philly", "--set", "peak=14"], "did you mean 14h"),
    (["philly", "--set", "activity=[1]"], "busy cannot be combined with activity"),
])
def test_invalid_generate_arguments_are_rejected(clustersim, arguments, expected_message):
    clustersim.write("in.csv", "submit,duration,gpus\n0,1,1\n")
    message = clustersim.expect_error("trace", "generate", *arguments, "-o", "out.csv")
    assert expected_message in message


def test_fit_recovers_arrival_cycles_and_saved_spec_reproduces_jobs(clustersim):
    generate_from_spec(clustersim, "{span: 8w, gpus: 30, teams: 20, sizes: 1, duration: 3h, "
                       "night: 0.3, peak: 10h, weekend: 0.5}")
    (clustersim.directory / "out.csv").rename(clustersim.directory / "in.csv")
    clustersim("trace", "generate", "--like", "in.csv", "-o", "fit.yaml")
    settings = dict(line.split(": ") for line in (clustersim.directory / "fit.yaml").open()
                    if line.startswith(("night", "peak", "weekend")))
    assert [float(value.strip("h\n")) for value in settings.values()] == pytest.approx(
        [0.3, 10, 0.5], rel=0.15)
    expected_jobs = generate_jobs(clustersim, "--like", "in.csv")
    assert generate_jobs(clustersim, "fit.yaml").equals(expected_jobs)


def test_fit_to_philly_matches_sizes_durations_and_load(clustersim, public_data):
    path = public_data / "traces" / "philly" / "philly.csv.gz"
    real_jobs = pandas.read_csv(path, parse_dates=["timestamp"])
    synthetic_jobs = generate_jobs(clustersim, "--like", path)
    span = (real_jobs.timestamp.max() - real_jobs.timestamp.min()).total_seconds()
    assert compute_ks_statistic(real_jobs.num_gpus, synthetic_jobs.gpus) < 0.05
    assert compute_ks_statistic(real_jobs.duration, synthetic_jobs.duration) < 0.05
    gpu_seconds = (synthetic_jobs.gpus * synthetic_jobs.duration).sum()
    demand = gpu_seconds / numpy.ptp(synthetic_jobs.submit)
    assert demand == pytest.approx((real_jobs.num_gpus * real_jobs.duration).sum() / span, rel=0.1)


def test_setting_overridden_by_all_teams_produces_warning(clustersim):
    clustersim.write("in.csv", "submit,duration,gpus\n0,1h,1\n1d,2h,2\n")

    def get_warnings(setting):
        return clustersim("trace", "generate", "--like", "in.csv", "-o", "out.csv", "--set",
                          setting).stderr

    assert "sizes has no effect" in get_warnings("sizes=8")
    assert get_warnings("night=0.5") == ""
