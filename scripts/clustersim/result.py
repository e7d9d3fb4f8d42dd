"""Results as pandas tables, with row indexes, state codes and timestamps decoded."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from .errors import InputError, check_choice
from .result_file import Array, Column, ResultFile, read_result_file
from .sim_time import Calendar, parse_time_zone

# A column in seconds holds timestamps if it has one of these names, and durations otherwise.
TIMESTAMP_COLUMNS = {"time", "submit", "eligible", "start", "end", "notice", "joins",
                     "shortfall_start"}


def make_categorical(indexes: Array, names: Array) -> pd.Categorical:
    """Returns `names[indexes]` as a categorical, in which index -1 is a missing value."""
    codes, categories = pd.factorize(names)
    compact_codes = np.append(codes, -1).astype(np.min_scalar_type(-len(names) - 2))
    return pd.Categorical.from_codes(compact_codes.take(indexes), categories)


class Result:
    """A loaded result file. Each table is an attribute, and `tables` lists their names."""

    def __init__(self, path: Path, file: ResultFile, use_dates: bool) -> None:
        self.path = path
        self.attributes = file.attributes
        self.table_attributes = file.table_attributes
        self.summary = self.table_attributes.get("summary", {})
        self.name = str(self.attributes.get("name", path.stem))
        self._columns = file.tables
        self._use_dates = use_dates
        self._frame_cache: dict[str, pd.DataFrame] = {}
        self._matrices = {name: (table, column) for table, columns in file.tables.items()
                          for name, column in columns.items() if column.values.ndim == 2}

    @property
    def tables(self) -> list[str]:
        """The names of the tables. Each two-dimensional column counts as a separate table."""
        return sorted({*self._columns, *self._matrices})

    @cached_property
    def scenario(self) -> dict[str, Any]:
        """The scenario with its defaults filled in. Scalars are unparsed strings."""
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        return dict(yaml.load(self.attributes.get("scenario", ""), loader) or {})

    @cached_property
    def _calendar(self) -> Calendar | None:
        if "epoch" not in self.attributes:
            return None
        time_zone = parse_time_zone(self.scenario.get("timezone", "UTC"))
        return Calendar(self.attributes["epoch"], time_zone)

    def column(self, table: str, name: str) -> Column:
        """Returns the column `name` of `table` as stored: row indexes, state codes and seconds."""
        check_choice(f"table of {self.path}", table, self._columns)
        check_choice(f"column of /{table}", name, self._columns[table])
        return self._columns[table][name]

    def __getitem__(self, name: str) -> pd.DataFrame:
        check_choice("table", name, self.tables)
        if name not in self._frame_cache:
            self._frame_cache[name] = (self._build_table_frame(name) if name in self._columns
                                       else self._build_matrix_frame(*self._matrices[name]))
        return self._frame_cache[name]

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            check_choice("table", name, self.tables)
        except InputError as error:
            raise AttributeError(str(error)) from None
        return self[name]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self.tables]

    def _decode_column(self, name: str, column: Column) -> Any:
        if column.states:
            state_names = [column.states.get(code) for code in range(max(column.states) + 1)]
            return make_categorical(column.values, np.array(state_names, dtype=object))
        referenced_columns = self._columns.get(column.referenced_table or "", {})
        if "name" in referenced_columns:
            return make_categorical(column.values, referenced_columns["name"].values)
        if name in TIMESTAMP_COLUMNS and column.units == "s" and self._use_dates and self._calendar:
            return self._calendar.to_datetime_index(column.values)
        return column.values.copy()

    def _build_job_columns(self, name: str, job_indexes: Array) -> dict[str, Any]:
        """Returns the columns `NAME_id` and `NAME_team` for `job_indexes`, where -1 is no job.

        They supplement the indexes instead of replacing them, because job ids need not be unique.
        """
        is_missing = job_indexes < 0
        ids, team_indexes = (
            np.zeros(len(job_indexes), values.dtype) if is_missing.all()
            else values.take(job_indexes)
            for values in (self.column("jobs", "id").values, self.column("jobs", "team").values))
        team_indexes[is_missing] = -1
        nullable_ids = (np.where(is_missing, np.array(None), ids) if ids.dtype == object
                        else pd.arrays.IntegerArray(ids, is_missing))
        team_names = make_categorical(team_indexes, self.column("teams", "name").values)
        return {f"{name}_id": nullable_ids, f"{name}_team": team_names}

    def _build_table_frame(self, table: str) -> pd.DataFrame:
        decoded_columns = {}
        for name, column in self._columns[table].items():
            is_row_index = column.dimensions == (name,) and column.values.dtype.kind == "i"
            if column.values.ndim == 1 and not is_row_index:
                decoded_columns[name] = self._decode_column(name, column)
                if column.referenced_table == "jobs":
                    decoded_columns.update(self._build_job_columns(name, column.values))
        frame = pd.DataFrame(decoded_columns, copy=False)
        if "name" in frame:
            frame.index = pd.Index(decoded_columns["name"])
        return frame

    def _build_dimension_index(self, table: str, dimension: str) -> pd.Index:
        """Returns the names along `dimension` if a table has them, and otherwise its values."""
        for columns in self._columns.values():
            if "name" in columns and columns["name"].dimensions == (dimension,):
                return pd.Index(columns["name"].values, name=dimension)
        values = self._decode_column(dimension, self.column(table, dimension))
        return pd.Index(values, name=dimension)

    def _build_matrix_frame(self, table: str, matrix: Column) -> pd.DataFrame:
        row_index, column_index = (self._build_dimension_index(table, dimension)
                                   for dimension in matrix.dimensions)
        return pd.DataFrame(matrix.values, index=row_index, columns=column_index, copy=True)

    def _repr_html_(self) -> str:
        from .overview import render_notebook_html  # deferred: overview imports this module
        return render_notebook_html(self)


class Run(Result):
    """The result of one simulation."""

    @property
    def policy(self) -> str:
        return str(self.attributes["policy"])

    @property
    def window(self) -> tuple[float, float]:
        """The start and end of the measurement window, in seconds."""
        return self.summary["window_start"], self.summary["window_end"]

    def __repr__(self) -> str:
        return (f"<clustersim.Run {self.name!r} under {self.policy!r}: "
                f"{self.summary['jobs']:,} jobs on {self.attributes['cluster_gpus']:,} GPUs>")


class Sweep(Result):
    """The result of a sweep: `runs` has a row per run, and `points` the means over the seeds."""

    @property
    def varied(self) -> list[str]:
        """The scenario keys that the sweep varies. Each is a column of `points`."""
        return list(self.column("keys", "name").values)

    def __repr__(self) -> str:
        return f"<clustersim.Sweep {self.name!r}: {len(self.runs):,} runs>"


def load(path: str | os.PathLike[str], *, dates: bool = True) -> Run | Sweep:
    """Returns the result that `clustersim run` or `clustersim sweep` wrote to `path`.

    If `dates` is true and the trace has dates, times are timestamps in the scenario's time zone.
    Otherwise they are seconds since the trace's time zero. Durations are always seconds.
    """
    result_path = Path(path).expanduser()
    file = read_result_file(result_path)
    kind = file.attributes.get("kind")
    if kind == "sweep part":
        raise InputError(f"{result_path}: is one part of a sharded sweep; combine the parts with "
                         "`clustersim sweep merge`")
    if kind == "sweep":
        return Sweep(result_path, file, dates)
    if "summary" not in file.table_attributes or "jobs" not in file.tables:
        raise InputError(f"{result_path}: is an incomplete result: /jobs or /summary is missing")
    return Run(result_path, file, dates)
