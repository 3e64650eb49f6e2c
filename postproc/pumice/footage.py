"""The frames of a run that are to be rendered or exported. They are read one at a time."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .deck import read_deck
from .frames import Array, Frame, Grid, Mesh, Points, Surface, Table, Volume
from .run import VIEWS, Run, frame_time
from .writing import UNREADABLE, Refusal

Kind = TypeVar("Kind", bound=Frame)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UNREADABLE as error:
        remedy = "; leave it out with --frames" if path.suffix == ".hdf" else ""
        reason = error.args[0] if isinstance(error, KeyError) else error
        raise Refusal(f"cannot read {path}: {str(reason).replace(str(path), 'it')}{remedy}") from error


def choose_frames(numbers: list[int], choice: str | None) -> list[int]:
    """N, or FIRST:LAST with both ends, or FIRST:LAST:STEP. A negative number counts from the end."""
    if choice is None:
        return numbers
    match = re.fullmatch(r"(-?\d+)|(-?\d+)?:(-?\d+)?(?::([1-9]\d*))?", choice)
    if not match:
        raise Refusal(f"--frames cannot be {choice}; write a frame's number, FIRST:LAST or FIRST:LAST:STEP")
    ends = int(match[1] or match[2] or numbers[0]), int(match[1] or match[3] or -1)
    first, last = (end + numbers[-1] + 1 if end < 0 else end for end in ends)
    chosen = [number for number in numbers if first <= number <= last][:: int(match[4] or 1)]
    if not chosen:
        raise Refusal(f"--frames {choice} picks nothing; the frames go from {numbers[0]} to {numbers[-1]}")
    return chosen


def spread(count: int, most: int) -> list[int]:
    """At most so many indices, evenly spaced, with the first and the last."""
    return [round(index) for index in np.linspace(0, count - 1, min(count, most))]


def choose_names(option: str, choice: str, known: Collection[str]) -> list[str]:
    names = list(dict.fromkeys(choice.split(",")))
    for name in names:
        if name not in known:
            raise Refusal(f"{option} cannot have {name!r} here; choose from {', '.join(known)}")
    return names


class Footage:
    """`times` has the time of each chosen frame by its number, and `views` names the files that each has.

    By default the views are all of the `usable` ones, but FLIP's particles only without a grid or a surface, and
    the fine volume only if it is named.
    """

    def __init__(
        self, folder: Path, frames: str | None = None, views: str | None = None, usable: Collection[str] = VIEWS
    ) -> None:
        if not (folder / "diagnostics.csv").is_file():
            fault = "holds no diagnostics.csv" if folder.is_dir() else "is not a folder"
            raise Refusal(f"{folder} {fault}; name the folder that pumice run wrote")
        self.folder = folder
        stored = {view: paths for view in (*VIEWS, "volume") if (paths := Run(folder).frame_paths(view))}
        if not stored:
            raise Refusal(f"{folder} has no frames; run the deck again with one, such as 'output={{every: 0.04}}'")
        present = [view for view in stored if view in usable]
        hidden = ["volume", "particles"] if {"grid", "surface"} & set(stored) else ["volume"]
        self.views = [view for view in present if view not in hidden]
        if views and "volume" in views.split(",") and "volume" in usable and "volume" not in stored:
            raise Refusal(f"{folder} has no volumes; make them with pumice volumize")
        if not (present if views else self.views):
            raise Refusal(f"{folder} has frames only of the {' and '.join(stored)}; {self._advice(stored, usable)}")
        self.views = choose_names("--views", views, present) if views else self.views
        if {"grid", "volume"} <= set(self.views):
            raise Refusal("--views cannot have both grid and volume, which show the same gas; choose one")
        self._paths = {view: stored[view] for view in self.views}
        self.times: dict[int, float] = {}
        for number in choose_frames(self._whole_frames(), frames):
            with reading(path := self._paths[self.views[0]][number]):
                self.times[number] = frame_time(path)
        with reading(folder / "deck.yaml"):
            self.deck: dict[str, Any] = read_deck(folder / "deck.yaml", evaluated=True)

    @staticmethod
    def _advice(stored: Collection[str], usable: Collection[str]) -> str:
        if "volume" in stored and "volume" in usable:
            return "ask for --views volume"
        if "particles" in stored and "particles" in usable:
            return "export the grid with --format vdb, or ask for --views particles"
        return f"this format holds the {' or '.join(usable)}, so choose another"

    def _whole_frames(self) -> list[int]:
        """A run that is going, or was killed, may have only some files of its last frame."""
        numbers = [set(paths) for paths in self._paths.values()]
        whole = numbers[0].intersection(*numbers)
        partial = numbers[0].union(*numbers) - whole
        if not whole:
            raise Refusal(f"no frame of {self.folder} has all of {', '.join(self.views)}; choose with --views")
        if partial - {max(whole) + 1}:
            print(f"warning: left out {len(partial)} frames that lack one of {', '.join(self.views)}", file=sys.stderr)
        return sorted(whole)

    @property
    def rate(self) -> float:
        """Frames a second, as the run wrote them."""
        every = float(self.deck.get("output", {}).get("every", 1 / 24))
        return float(f"{1 / every:.12g}")

    @property
    def dimensions(self) -> int:
        return len(self.deck.get("domain", {}).get("cells", "xyz"))

    @property
    def domain(self) -> Array | None:
        """Its lower and upper corner, if there is one. A grid that follows the smoke covers only a part."""
        section = self.deck.get("domain")
        return np.array([section["lower"], section["upper"]], float) if section else None

    @property
    def bends(self) -> bool:
        """Whether springs deform the bodies, so that their transforms do not tell all."""
        return "bends" in self.deck.get("post", {})

    @cached_property
    def labels(self) -> dict[str, Any]:
        with reading(self.folder / "labels.json"):
            return Run(self.folder).labels

    def group_name(self, group: int) -> str:
        names = list(self.deck.get("bodies", {}))
        return str(names[group]) if group < len(names) else f"group_{group}"

    def ambient(self, field: str) -> float:
        """A field's value in gas that nothing has touched."""
        gas = self.deck.get("gas", {})
        own = gas.get("scalars", {}).get(field) or {}
        return float(gas.get("ambient_temperature", 0) if field == "temperature" else own.get("ambient", 0))

    def _open(self, kind: Callable[[Path], Kind], view: str, number: int) -> Kind:
        with reading(path := self._paths[view][number]):
            return kind(path)

    def grid(self, number: int) -> Grid:
        return self._open(Grid, "grid", number)

    def volume(self, number: int) -> Volume:
        return self._open(Volume, "volume", number)

    def surface(self, number: int) -> Surface:
        return self._open(Surface, "bodies", number)

    def mesh(self, number: int) -> Mesh:
        return self._open(Mesh, "surface", number)

    def poses(self, number: int) -> Table:
        return self._open(lambda path: Table(path, "Transforms"), "bodies", number)

    def points(self, view: str, number: int) -> Points:
        return self._open(Points, view, number)


def load(frame: Frame, name: str) -> Array:
    """A damaged array is bad input, where the same exception from a file that we write would be a failure."""
    with reading(frame.path):
        return frame[name]
