"""The plots of one or several runs."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text

import clustersim as package
from clustersim import plot
from clustersim.plot import style

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*--set")

TEAM_PLOTS = [plot.allocation, plot.quotas, plot.fairness, plot.waits, plot.wait_curves, plot.nodes,
              plot.evictions, plot.timeline, plot.team_changes]


def render_texts(axes):
    """Returns the visible strings in the figure of `axes`. Rendering raises on invalid mathtext."""
    figure = (axes[0] if isinstance(axes, list) else axes).figure
    figure.canvas.draw()
    return [text.get_text().replace(r"\$", "$") for text in figure.findobj(Text)
            if text.get_visible()]


def test_plots_escape_names_and_preserve_rc_params(unsafe_names):
    result, rc_params = package.load("unsafe.h5"), dict(plt.rcParams)
    for plot_function in TEAM_PLOTS:
        assert set(unsafe_names) <= set(render_texts(plot_function(result))), plot_function.__name__
    runs = {name: result for name in unsafe_names}
    assert set(unsafe_names) <= set(render_texts(plot.compare(runs)))
    assert dict(plt.rcParams) == rc_params


def test_plots_of_200_teams_show_labeled_subset(clustersim):
    clustersim.write("many.csv", "team,submit,duration,gpus\n"
                     + "".join(f"t{index},{index},{100 + index},1\n" for index in range(200)))
    result = package.run(trace="many.csv", nodes=2, policy="fifo", set={"measure.to": "end"})
    assert "193 other teams" in render_texts(plot.allocation(result))
    assert "The 20 of 200 teams with the longest waits" in render_texts(plot.waits(result))
    assert len(plot.fairness(result).collections[0].get_offsets()) == 200
    assert [ax.get_title("left") for ax in plot.quotas(result, most=2)] == ["t199", "t198"]


def test_plots_handle_run_without_started_jobs(clustersim):
    clustersim.write("oversized.csv", "submit,duration,gpus\n0,10,64\n")
    result = package.run(trace="oversized.csv", nodes=1, policy="fifo")
    for plot_function in [*TEAM_PLOTS, plot.bins, plot.compare, plot.wait_reasons]:
        assert render_texts(plot_function(result))
    assert " 1 never started" in render_texts(plot.waits(result))


def test_bins_show_percentages(preemption_scenario):
    # Of 92 GPU-hours, 84 are useful work, 4 are lost, and 4 are idle while research is pending.
    texts = render_texts(plot.bins(package.run(preemption_scenario)))
    assert {"91.3%  (84)", "4.3%  (4)"} <= set(texts)


def test_preemption_matrix_has_preemptor_rows_and_victim_columns(preemption_scenario):
    ax = plot.evictions(package.run(preemption_scenario))
    [count_label] = [text for text in ax.texts if text.get_text() == "1"]
    column, row = count_label.get_position()
    assert ax.get_yticklabels()[row].get_text() == "prod"
    assert ax.get_xticklabels()[column].get_text() == "research"


def test_nodes_plot_shows_allocations_and_marks_preemption(preemption_scenario):
    ax = plot.nodes(package.run(preemption_scenario), start=0, end="10h")
    pixels = np.asarray(ax.images[0].get_array()) / 255
    assert [to_hex(pixel).upper() for pixel in pixels[:, 100]] == [style.BLUE] * 8
    assert ([to_hex(pixel).upper() for pixel in pixels[:, 200]]
            == [style.ORANGE] * 4 + ["#FFFFFF"] * 4)
    assert ax.collections[-1].get_offsets().tolist() == [[1.5, 0]]


def test_team_plot_shows_scheduled_quota_change(dated_scenario):
    _, existing_ax = plt.subplots()
    ax = plot.team(package.run(dated_scenario), "b", start="2025-01-31 04:00",
                   end="2025-01-31 08:00", ax=existing_ax)
    quota = ax.lines[0].get_ydata()
    assert ax is existing_ax and (quota[0], quota[-1]) == (8, 4)
    assert "06:00" in render_texts(ax)


def test_wait_curve_counts_never_started_jobs(clustersim):
    clustersim.write("two.csv", "submit,duration,gpus\n0,10,8\n0,10,64\n")
    ax = plot.wait_curves(package.run(trace="two.csv", nodes=1, policy="fifo"))
    assert ax.lines[0].get_ydata().max() == 0.5


def test_timeline_has_one_bar_per_attempt(preemption_scenario):
    bars = plot.timeline(package.run(preemption_scenario)).containers[0]
    assert [(bar.get_x(), bar.get_width()) for bar in bars] == [(0, 1.5), (1.5, 1), (2.5, 9)]


@pytest.mark.parametrize("plot_function, expected_pattern", [
    (lambda result: plot.waits(result, by="teams"), "did you mean 'team'"),
    (lambda result: plot.team(result, "prd"), "did you mean 'prod'"),
    (lambda result: plot.nodes(result, start="2025-01-01"), "the trace has no dates"),
    (lambda result: plot.allocation(result, start="2h", end="1h"), r"start \(2.h\) must be before"),
    (lambda result: plot.compare([result], ["utilisation"]), "did you mean 'utilization'"),
    (lambda result: plot.timeline(result, ["nonexistent"]), "no job has the id 'nonexistent'"),
    (lambda result: plot.curve(result), "requires a Sweep"),
    *((lambda result, plot_function=plot_function: plot_function([result]), "requires one Run")
      for plot_function in (plot.allocation, plot.evictions, plot.fairness, plot.nodes,
                            plot.quotas, plot.timeline, plot.wait_reasons, plot.waits)),
])
def test_invalid_argument_raises_input_error(preemption_scenario, plot_function, expected_pattern):
    with pytest.raises(package.InputError, match=expected_pattern):
        plot_function(package.run(preemption_scenario))


def test_timeline_shades_promise_violation(preemption_scenario, violation_overrides):
    ax = plot.timeline(package.run(preemption_scenario, violation_overrides))
    shaded_box = ax.patches[-1].get_extents().transformed(ax.transData.inverted())
    assert (shaded_box.x0, shaded_box.x1) == pytest.approx((1.5, 2))
    assert "promise broken" in render_texts(ax)


def test_wait_reasons_legend_lists_only_recorded_reasons(clustersim):
    clustersim.write("two.csv", "submit,duration,gpus\n0,10,8\n0,10,8\n")
    ax = plot.wait_reasons(package.run(trace="two.csv", nodes=1, policy="fifo"))
    assert [text.get_text() for text in ax.get_legend().texts] == ["Insufficient free GPUs"]


def test_plots_accept_single_name_instead_of_list(preemption_scenario):
    result = package.run(preemption_scenario)
    assert [ax.get_title("left") for ax in plot.quotas(result, "prod")] == ["prod"]
    assert [ax.get_title("left") for ax in plot.compare(result, "goodput")] == ["Goodput"]


def test_runs_use_file_names_when_policy_name_exceeds_label(preemption_scenario, tmp_path):
    policy = {"admission": "static-quota", "order": "fair-share", "backfill": "greedy"}
    runs = [package.run(preemption_scenario, output=tmp_path / "today.h5"),
            package.run(preemption_scenario, set={"policy": policy},
                        output=tmp_path / "proposal.h5")]
    [ax] = plot.compare(runs, "goodput")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["today", "proposal"]
