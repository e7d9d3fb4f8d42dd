"""HTML tables and template rendering, shared by reports and notebook output."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import markupsafe

from .formatting import escape_unprintable


@dataclass(frozen=True)
class Cell:
    text: str
    css_class: str = ""  # defined in templates/page.css


Row = Sequence[str | Cell]


@dataclass
class Table:
    headers: Sequence[str]
    rows: Sequence[Row]
    total_row: Row = ()
    caption: str = ""
    text_column_count: int = 1  # leading columns that are left-aligned; the others are numeric
    column_groups: Sequence[tuple[str, int]] = ()  # (title, column count), shown above `headers`


def make_failure_cell(text: str, failure_count: float) -> Cell:
    """Returns a cell with `text`, highlighted if `failure_count` is positive."""
    return Cell(text, "failure" if failure_count > 0 else "")


def escape_template_value(value: object) -> object:
    return value if isinstance(value, markupsafe.Markup) else escape_unprintable(value)


TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("clustersim"), autoescape=True,
                               undefined=jinja2.StrictUndefined, trim_blocks=True,
                               lstrip_blocks=True, finalize=escape_template_value)


def render_template(name: str, **variables: Any) -> str:
    return TEMPLATES.get_template(name).render(variables)
