"""Colors, layout, titles and legends that all plots share."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..errors import InputError
from ..formatting import escape_unprintable, format_count
from ..result_file import Array

# The Okabe-Ito palette, which is distinguishable under all common types of color blindness.
BLUE, ORANGE, GREEN, PURPLE, SKY_BLUE, RED, YELLOW = PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
TEXT_COLOR, DARK_GRAY, LIGHT_GRAY, GRID_COLOR = "#1f2933", "#5f6b76", "#b8bfc6", "#e6e9ec"
MARKERS = "osD^vPX"
LINE_STYLES = ("-", "--", ":", "-.")

FIGURE_WIDTH = 9.0  # inches
ROW_HEIGHT = 0.27  # inches
FONT_SIZE = 9  # points
TITLE_FONT_SIZE = 11  # points
MAX_LABEL_LENGTH = 28  # characters

# A matplotlib legend handle and its label.
LegendEntry = tuple[Any, str]


def truncate_name(name: object, max_length: int) -> str:
    """Returns `name` as printable text, with its middle elided if it exceeds `max_length`."""
    text = escape_unprintable(name)
    if len(text) <= max_length:
        return text
    return text[:max_length // 2] + "\N{HORIZONTAL ELLIPSIS}" + text[-((max_length - 1) // 2):]


def format_label(name: object, max_length: int = MAX_LABEL_LENGTH) -> str:
    """Returns `name` truncated to `max_length`, with `$` escaped to disable mathtext parsing."""
    return truncate_name(name, max_length).replace("$", r"\$")


def get_color(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def get_marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def get_line_style(index: int) -> dict[str, Any]:
    """Returns Line2D properties for series `index`. The line style changes when colors repeat."""
    return {"color": get_color(index),
            "linestyle": LINE_STYLES[index // len(PALETTE) % len(LINE_STYLES)]}


def apply_axes_style(ax: Axes, grid_axis: str | None) -> Axes:
    """Styles and returns `ax`. `grid_axis` is "x", "y", "both", or None for no grid lines."""
    for side, spine in ax.spines.items():
        spine.set(visible=side == "bottom", color=LIGHT_GRAY)
    ax.tick_params(which="both", color=LIGHT_GRAY, labelcolor=TEXT_COLOR, labelsize=FONT_SIZE)
    ax.tick_params(axis="y", which="both", length=0)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set(color=DARK_GRAY, size=FONT_SIZE)
    ax.set_axisbelow(True)
    ax.grid(False)
    if grid_axis:
        ax.grid(axis=grid_axis, color=GRID_COLOR, linewidth=0.8)
    return ax


def prepare_axes(ax: Axes | None, height: float = 3.8, grid_axis: str | None = "y") -> Axes:
    """Returns `ax` styled, or if it is None, the axes of a new figure `height` inches tall."""
    ax = ax or plt.subplots(figsize=(FIGURE_WIDTH, height), layout="constrained")[1]
    return apply_axes_style(ax, grid_axis)


def prepare_subplots(axes: Iterable[Axes] | None, count: int, column_count: int, row_height: float,
                     grid_axis: str | None) -> list[Axes]:
    """Returns the first `count` of `axes` styled, or if `axes` is None, a new figure's subplots.

    The new figure has up to `column_count` columns, and rows of `row_height` inches.
    """
    if axes is None:
        column_count = min(column_count, count)
        row_count = math.ceil(count / column_count)
        figure = plt.figure(figsize=(FIGURE_WIDTH, 0.5 + row_count * row_height),
                            layout="constrained")
        figure.get_layout_engine().set(h_pad=0.07)
        axes = [figure.add_subplot(row_count, column_count, 1 + index) for index in range(count)]
    flat_axes = list(np.ravel(np.array(axes, dtype=object)))
    if len(flat_axes) < count:
        raise InputError(f"this plot requires {count} axes, but got {len(flat_axes)}")
    return [apply_axes_style(ax, grid_axis) for ax in flat_axes[:count]]


def compute_figure_height(row_count: int) -> float:
    """Returns the height, in inches, of a figure with `row_count` horizontal bars."""
    return 1.4 + ROW_HEIGHT * max(row_count, 2)


def set_title(ax: Axes, title: str, *subtitle_sentences: str) -> None:
    """Sets the `title` of `ax`, with the non-empty `subtitle_sentences` below it."""
    subtitle = ". ".join(filter(None, subtitle_sentences))
    ax.set_title(title, loc="left", size=TITLE_FONT_SIZE, weight="bold", color=TEXT_COLOR,
                 pad=9 + 12 * len(subtitle.splitlines()))
    if subtitle:
        ax.annotate(subtitle, (0, 1), (0, 5), xycoords="axes fraction", textcoords="offset points",
                    va="bottom", size=FONT_SIZE, color=DARK_GRAY).set_in_layout(False)


def draw_placeholder(ax: Axes, title: str, message: str) -> Axes:
    """Shows `title` and `message` for a plot that has no data, and returns `ax`."""
    set_title(ax, title)
    ax.text(0.5, 0.5, message, transform=ax.transAxes, ha="center", va="center", color=DARK_GRAY)
    ax.set(xticks=[], yticks=[])
    return ax


def make_patch_handle(color: str, **properties: Any) -> Patch:
    return Patch(facecolor=color, **{"linewidth": 0, **properties})


def make_marker_handle(marker: str, color: str, **properties: Any) -> Line2D:
    return Line2D([], [], marker=marker, color=color, linestyle="", **properties)


def add_legend(parent: Axes | Figure, entries: Sequence[LegendEntry], **layout: Any) -> None:
    """Adds a legend of `entries` to the right of `parent`, unless `layout` positions it."""
    # matplotlib drops labels that start with an underscore, so the labels are set afterwards.
    legend = parent.legend([handle for handle, _ in entries], ["-"] * len(entries), frameon=False,
                           fontsize=FONT_SIZE, labelcolor=TEXT_COLOR, handlelength=1.5,
                           borderaxespad=0,
                           **(layout or {"loc": "upper left", "bbox_to_anchor": (1.015, 1)}))
    for text, (_, label) in zip(legend.get_texts(), entries):
        text.set_text(label)


def set_row_labels(ax: Axes, names: Iterable[object]) -> Array:
    """Labels the y axis with `names` from top to bottom, and returns their y coordinates."""
    labels = [format_label(name) for name in names]
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    return np.arange(len(labels))


def add_value_label(ax: Axes, x: float, y: float, text: str, color: str = TEXT_COLOR) -> None:
    """Draws `text` just to the right of the data point (`x`, `y`)."""
    ax.annotate(text, (x, y), (5, 0), textcoords="offset points", va="center", size=FONT_SIZE - 0.5,
                color=color, annotation_clip=False)


def describe_subset(shown_count: int, total_count: int, noun: str, criterion: str) -> str:
    """Returns a subtitle such as "The 20 of 200 teams CRITERION", or "" if all are shown."""
    if shown_count >= total_count:
        return ""
    return f"The {shown_count} of {format_count(total_count, noun)} {criterion}"
