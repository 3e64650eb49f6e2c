"""values.csv: a row for each call in which the script recorded something."""

from __future__ import annotations

import csv
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .failure import UsageError

# NumPy's, because the built-in min and max can hide a NaN.
REDUCTIONS: dict[str, Callable[[list[float]], float]] = {"sum": np.sum, "min": np.min, "max": np.max}


class Entry(NamedTuple):
    value: float
    reduce: str | None


def combine(by_rank: list[dict[str, Entry]]) -> dict[str, float]:
    """One value for each name that any rank recorded."""
    combined = {}
    for name in dict.fromkeys(name for entries in by_rank for name in entries):
        given = [entries[name] for entries in by_rank if name in entries]
        values, reduce = [entry.value for entry in given], given[0].reduce
        if any(entry.reduce != reduce for entry in given):
            raise UsageError(f"the ranks recorded {name!r} with different values of `reduce`")
        if reduce is None and not np.allclose(values, values[0], rtol=1e-12, atol=0, equal_nan=True):
            raise UsageError(
                f"the ranks recorded different values of {name!r}, from {min(values):g} to {max(values):g}; "
                'combine them with record(..., reduce="sum"), "min" or "max", or record on one rank only'
            )
        combined[name] = float(REDUCTIONS[reduce](values)) if reduce else values[0]
    return combined


class Table:
    """The file is complete after every call. A name that comes late gets a column, with NaN in the earlier rows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.columns: list[str] = []
        self.rows: list[dict[str, float]] = []

    def read(self) -> None:
        """Takes over the rows from before a restart."""
        if self.path.exists():
            with self.path.open(newline="", encoding="utf-8") as file:
                self.columns, *rows = csv.reader(file)
            self.rows = [dict(zip(self.columns, [int(row[0]), *map(float, row[1:])])) for row in rows if row]

    def add(self, step: int, time: float, values: dict[str, float]) -> None:
        row = {"step": step, "time": time, **values}
        repeated = bool(self.rows) and self.rows[-1]["step"] == step
        self.rows.append(self.rows.pop() | row if repeated else row)
        new = [name for name in row if name not in self.columns]
        self.columns += new
        if new or repeated:
            draft = self.path.with_suffix(".part")
            self._write(draft, self.rows, anew=True)
            draft.replace(self.path)
        else:
            self._write(self.path, [row], anew=False)

    def _write(self, path: Path, rows: list[dict[str, float]], anew: bool) -> None:
        with path.open("w" if anew else "a", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, self.columns, restval=math.nan, lineterminator="\n")
            if anew:
                writer.writeheader()
            writer.writerows(rows)
