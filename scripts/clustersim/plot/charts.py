"""Chart types that several plots use: 100% stacked bars and heat maps."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from ..result_file import Array
from . import style

COLORMAP = "Blues"
MAX_LABELED_CELLS = 200
MIN_LABELED_FRACTION = 0.06
DARK_COLORS = (style.BLUE, style.TEXT_COLOR, style.RED, style.GREEN, style.DARK_GRAY)


def draw_stacked_bars(ax: Axes, row_names: Iterable[object], values: Array,
                      categories: Iterable[tuple[str, str]]) -> None:
    """Draws each row of `values` as a bar normalized to 100%.

    `categories` has the label and color of each column of `values`.
    """
    rows = style.set_row_labels(ax, row_names)
    totals = values.sum(axis=1, keepdims=True)
    fractions = values / np.where(totals > 0, totals, 1)
    left_edges = fractions.cumsum(axis=1) - fractions
    legend_entries = []
    for (label, color), widths, category_edges in zip(categories, fractions.T, left_edges.T):
        if not widths.any():
            continue
        ax.barh(rows, widths, 0.72, category_edges, color=color)
        legend_entries.append((style.make_patch_handle(color), label))
        text_color = "white" if color in DARK_COLORS else style.TEXT_COLOR
        for row in rows[widths >= MIN_LABELED_FRACTION]:
            ax.text(category_edges[row] + widths[row] / 2, row, f"{widths[row]:.0%}", ha="center",
                    va="center", size=style.FONT_SIZE - 1, color=text_color)
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
    style.add_legend(ax, legend_entries)


def draw_heatmap(ax: Axes, values: Array, row_names: Sequence[object],
                 column_names: Sequence[object], format_value: Callable[[float], str],
                 norm: Normalize) -> Any:
    """Draws `values` as cells colored by `norm`, and returns the QuadMesh. NaN cells are blank.

    The cells of a small matrix are labeled with `format_value`.
    """
    row_count, column_count = len(row_names), len(column_names)
    mesh = ax.pcolormesh(np.arange(column_count + 1) - 0.5, np.arange(row_count + 1) - 0.5, values,
                         cmap=COLORMAP, norm=norm, edgecolors="white",
                         linewidth=1 if values.size < 1000 else 0)
    if values.size <= MAX_LABELED_CELLS:
        for row, column in np.argwhere(np.isfinite(values)):
            value = values[row, column]
            ax.text(column, row, format_value(value), ha="center", va="center",
                    size=style.FONT_SIZE - 1,
                    color="white" if norm(value) > 0.55 else style.TEXT_COLOR)
    column_labels = [style.format_label(name, 20) for name in column_names]
    needs_rotation = max(map(len, column_labels)) * min(column_count, 20) > 75
    rotation = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if needs_rotation else {}
    column_step, row_step = math.ceil(column_count / 20), math.ceil(row_count / 25)
    ax.set_xticks(range(0, column_count, column_step), column_labels[::column_step], **rotation)
    ax.set_yticks(range(0, row_count, row_step),
                  [style.format_label(name) for name in row_names[::row_step]])
    ax.set_ylim(row_count - 0.5, -0.5)
    ax.spines["bottom"].set_visible(False)
    ax.tick_params(length=0)
    return mesh
