"""A run's output folder. Nothing is cached, so the folder of a run that is still going can be read again and again."""

from __future__ import annotations

import csv
import io
import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from .deck import file_stem, read_deck
from .formats import FormatError, check_version
from .frames import Array, Grid, Mesh, Points, Surface, Table, Volume, open_frame

VIEWS = ("grid", "particles", "bodies", "debris", "surface", "whitewater")


class Run:
    """Frames are picked by their number, where -1 is the last and the default, or by their `time`."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        if not (self.folder / "diagnostics.csv").is_file():
            raise FileNotFoundError(f"{self.folder} holds no run: it has no diagnostics.csv")

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def diagnostics(self) -> dict[str, Array]:
        """The columns of diagnostics.csv, with an entry a step."""
        return read_columns(self.folder / "diagnostics.csv")

    @property
    def deck(self) -> dict[str, Any]:
        """The resolved deck. Every value is text, since any number may be an expression."""
        return read_deck(self.folder / "deck.yaml")

    @property
    def summary(self) -> dict[str, Any]:
        path = self.folder / "summary.json"
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist: the run is still going, or was killed")
        summary: dict[str, Any] = json.loads(path.read_bytes())
        check_version(path, summary.get("format_version"))
        return summary

    @property
    def transforms(self) -> dict[str, Array]:
        """Of `pumice post`: the columns of transforms.csv, with an entry for each frame and input piece."""
        return read_columns(self.folder / "transforms.csv")

    @property
    def labels(self) -> dict[str, Any]:
        """Of `pumice post`: its cache's material `libraries`, and the `labels` that a triangle's `label` indexes."""
        path = self.folder / "labels.json"
        if not path.exists() or "post" not in self.deck:
            return {"libraries": [], "labels": []}
        labels: dict[str, Any] = json.loads(path.read_bytes())
        check_version(path, labels.get("format_version"))
        return labels

    @property
    def times(self) -> Array:
        """The time of each frame; empty if the run wrote none."""
        paths: dict[int, Path] = next(filter(None, map(self.frame_paths, VIEWS)), {})
        return np.array([frame_time(path) for path in paths.values()])

    def grid(self, frame: int | None = None, *, time: float | None = None) -> Grid:
        return Grid(self._pick("grid", frame, time))

    def particles(self, frame: int | None = None, *, time: float | None = None) -> Table:
        """`id`, `position`, `velocity` and what the particles carry."""
        return Points(self._pick("particles", frame, time))

    def volume(self, frame: int | None = None, *, time: float | None = None) -> Volume:
        """The fine voxels that `pumice volumize` has made."""
        return Volume(self._pick("volume", frame, time))

    def debris(self, frame: int | None = None, *, time: float | None = None) -> Table:
        """`id`, `position`, `velocity`, `radius`, `orientation` (w x y z), `age`, `life` and `area`."""
        return Points(self._pick("debris", frame, time))

    def surface(self, frame: int | None = None, *, time: float | None = None) -> Surface:
        """The bodies' triangles, with their `id`, `group`, `dynamic`, `asleep`, `inner` and `material`."""
        return Surface(self._pick("bodies", frame, time))

    def liquid_particles(self, frame: int | None = None, *, time: float | None = None) -> Table:
        """`id`, `position`, `velocity` and `volume`. Without a FLIP gas, `particles` gives the same."""
        return Points(
            self._pick("liquid_particles" if self.has_frames("liquid_particles") else "particles", frame, time)
        )

    def liquid_surface(self, frame: int | None = None, *, time: float | None = None) -> Mesh:
        """With `normal`, `velocity` and `vorticity`. Those that `pumice surface` has made replace the run's own."""
        return Mesh(self._pick("surface", frame, time))

    def whitewater(self, frame: int | None = None, *, time: float | None = None) -> Table:
        """`id`, `position`, `velocity`, `life`, and `kind`: 0 to 3 for spray, foam, bubble and ripple."""
        return Points(self._pick("whitewater", frame, time))

    def bodies(self, frame: int | None = None, *, time: float | None = None) -> Table:
        """The transforms: `id`, `position`, `orientation` (w x y z), `velocity` and `spin`."""
        return Table(self._pick("bodies", frame, time), "Transforms")

    def line(self, name: str, *, time: float | None = None) -> dict[str, Array]:
        """A line probe's `time`, `distance`, `x`, `y`, `z` and `value`, with an entry a point. By default the last."""
        profiles = self.line_profiles(name)
        times = [profile["time"][0] for profile in profiles]
        return profiles[-1 if time is None else index_at(times, time)]

    def line_profiles(self, name: str) -> list[dict[str, Array]]:
        """Every profile that a line probe wrote, in order of time."""
        columns = read_columns(self.folder / "lines" / f"{file_stem(name)}.csv")
        times = np.unique(columns.get("time", []))
        return [{key: values[columns["time"] == time] for key, values in columns.items()} for time in times]

    def has_frames(self, view: str) -> bool:
        """Of a view such as "grid", "particles" or "bodies"."""
        return bool(self.frame_paths(view))

    def frame_paths(self, view: str) -> dict[int, Path]:
        """By number, in order."""
        of_post = ["frames/post", "cache/post"] if view == "bodies" else []
        for stem in [f"{view}s/{view}", f"frames/{view}", *of_post]:
            paths = self.folder.glob(f"{stem}_*.hdf")
            matches = ((re.fullmatch(rf"{Path(stem).name}_(\d{{5,}})\.hdf", path.name), path) for path in paths)
            if found := sorted((int(match[1]), path) for match, path in matches if match):
                return dict(found)
        return {}

    def _pick(self, view: str, frame: int | None, time: float | None) -> Path:
        if frame is not None and time is not None:
            raise TypeError("give a frame's number or its time, not both")
        paths = self.frame_paths(view)
        if not paths:
            raise FileNotFoundError(f"{self.folder} has no frames of the {view}")
        if time is not None:
            return list(paths.values())[index_at([frame_time(path) for path in paths.values()], time)]
        number = -1 if frame is None else frame
        number += max(paths) + 1 if number < 0 else 0
        if number not in paths:
            raise IndexError(f"{self.folder} has no frame {frame} of the {view}; the last is {max(paths)}")
        return paths[number]


def read_columns(path: Path) -> dict[str, Array]:
    text = path.read_bytes()
    whole_rows = text[: text.rfind(b"\n") + 1]  # a network file system may show half a row
    if not whole_rows:
        return {}
    try:
        names, *rows = csv.reader(io.StringIO(whole_rows.decode(), newline=""))
        table = np.array(rows, dtype=float).reshape(len(rows), len(names))
    except (ValueError, csv.Error) as error:
        raise FormatError(f"{path} is not a table of numbers: {error}") from error
    return dict(zip(names, table.T))


def frame_time(path: Path) -> float:
    with open_frame(path) as file:
        return float(file.attrs["time"])


def index_at(times: list[float], time: float) -> int:
    """Allows for rounding and no more: a frame that is merely near would give wrong numbers without a word."""
    nearest = min(range(len(times)), key=lambda i: abs(times[i] - time))
    if not abs(times[nearest] - time) <= 1e-9 * abs(times[-1]):
        raise LookupError(f"no frame is at time {time:.12g}; the nearest is at {times[nearest]:.12g}")
    return nearest
