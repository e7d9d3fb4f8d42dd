"""Renders plots as SVG images that are embedded in a report."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt

# Text is not converted to paths, so that the browser's fonts cover every writing system. The fixed
# salt makes the SVG element ids reproducible.
RC_PARAMS = {"svg.fonttype": "none", "svg.hashsalt": "clustersim"}


@dataclass(frozen=True)
class Image:
    alt_text: str
    data_uri: str


def render_plot(plot_function: Callable[..., Any], *arguments: Any, **options: Any) -> Image:
    """Returns the figure that `plot_function` draws, with its titles as alt text."""
    buffer = io.BytesIO()
    with plt.style.context(["default", RC_PARAMS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        axes = plot_function(*arguments, **options)
        figure = (axes[0] if isinstance(axes, list) else axes).figure
        figure.savefig(buffer, format="svg", dpi=170, metadata={"Date": None, "Creator": None})
        plt.close(figure)
    titles = [*(text.get_text() for text in figure.texts),
              *(ax.get_title("left") for ax in figure.axes)]
    return Image("; ".join(title.strip() for title in titles if title).replace(r"\$", "$"),
                 "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode())
