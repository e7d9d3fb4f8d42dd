#!/usr/bin/python3
"""Draws the README's image: the demo's GPU allocation under static quotas and under preemption."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt

import clustersim
from clustersim import plot
from clustersim.metrics import format_summary_metric, get_metric_title
from clustersim.plot import style

DEMO_SCENARIO = Path(__file__).resolve().parent.parent / "examples" / "demo.yaml"
POLICY_DESCRIPTIONS = {"static-quota": "each team stays within its quota",
                       "preempt": "idle GPUs are lent, and reclaimed with notice"}
SUBTITLE_METRICS = ("goodput", "wait_mean", "preemptions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_path", type=Path)
    output_path = parser.parse_args().output_path
    figure, axes = plt.subplots(len(POLICY_DESCRIPTIONS), figsize=(style.FIGURE_WIDTH, 5.6),
                                layout="constrained")
    for ax, (policy, description) in zip(axes, POLICY_DESCRIPTIONS.items()):
        run = clustersim.run(DEMO_SCENARIO, policy=policy)
        plot.allocation(run, ax=ax)
        subtitle = ", ".join(f"{get_metric_title(metric)} {format_summary_metric(run, metric)}"
                             for metric in SUBTITLE_METRICS)
        style.set_title(ax, f"{policy}: {description}", subtitle.capitalize())
    axes[0].set_xlabel("")
    figure.savefig(output_path, dpi=130, metadata={"Software": None})


if __name__ == "__main__":
    main()
