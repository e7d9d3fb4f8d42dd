"""Loading and plotting sweeps."""

import numpy as np
import pytest

import clustersim as package
from clustersim import plot
from clustersim.plot.sweeps import find_pareto_front

pytestmark = pytest.mark.filterwarnings("error", "ignore::UserWarning")


def test_sweep_has_runs_and_points_with_decoded_names(grid_sweep):
    sweep = package.sweep(grid_sweep, workers=1)
    assert sweep.varied == ["cluster.nodes", "policy"]
    assert list(sweep.runs.status) == ["ok"] * 12
    assert list(sweep.points.wait_mean) == [150, 150, 50, 50, 0, 0]
    assert set(sweep.team_runs.team) == {"default"}
    assert "12 runs, with 2 seeds" in sweep._repr_html_()


def test_load_rejects_unmerged_shard(clustersim, grid_sweep):
    clustersim("sweep", grid_sweep, "--shard", "1/2", "-o", "shard.h5")
    with pytest.raises(package.InputError, match="sweep merge"):
        package.load("shard.h5")


def test_curve_has_one_line_per_policy(grid_sweep):
    sweep = package.sweep(grid_sweep)
    ax = plot.curve(sweep, "wait_mean")
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 150], [2, 50], [4, 0]]] * 2
    assert [text.get_text() for text in ax.get_legend().texts] == ["fifo", "sjf"]
    assert len(plot.curve(sweep, team="default", where={"policy": "sjf"}).lines) == 1
    with pytest.raises(package.InputError, match="no point has policy = 'cohort'"):
        plot.curve(sweep, where={"policy": "cohort"})


def test_heatmap_has_one_cell_per_key_pair(grid_sweep):
    ax = plot.heatmap(package.sweep(grid_sweep), "wait_mean", x="policy")
    assert list(ax.collections[0].get_array().ravel()) == [150, 150, 50, 50, 0, 0]


def test_pareto_front_excludes_dominated_points(grid_sweep):
    front_indexes = find_pareto_front(np.array([3, 1, 2, 2, 4]), np.array([1, 5, 6, 4, 1]))
    assert list(front_indexes) == [1, 3, 0]
    sweep = package.sweep(grid_sweep)
    assert list(plot.pareto(sweep, y="wait_mean").lines[0].get_xdata()) == [1, 2, 4]
    ax = plot.pareto(sweep, y="wait_mean", maximize={"cluster.nodes"})
    assert list(ax.lines[0].get_xdata()) == [4]
