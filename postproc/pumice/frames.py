"""One frame's file, as a mapping from names to arrays. An array is read each time that it is asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
from numpy.typing import NDArray

from .formats import check_version

if TYPE_CHECKING:
    from typing import TypeAlias

Array: TypeAlias = NDArray[Any]


@contextmanager
def open_frame(path: Path) -> Iterator[Any]:
    with h5py.File(path, "r") as file:
        check_version(path, file.attrs.get("format_version"))
        yield file


class Frame(Mapping[str, Array]):
    """The datasets of one group, and any `others` by name and place in the file."""

    def __init__(self, path: Path, group: str, others: Mapping[str, str] | None = None) -> None:
        self.path = path
        with open_frame(path) as file:
            self.time = float(file.attrs["time"])
            self.stride = int(file.attrs.get("stride", 1))
            self._datasets = {name: f"{group}/{name}" for name in file[group]}
        self._datasets.update(others or {})

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            raise KeyError(f"{self.path} has no array {name!r}; it has {', '.join(self)}")
        with open_frame(self.path) as file:
            values: Array = file[self._datasets[name]][...]
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._datasets

    def __iter__(self) -> Iterator[str]:
        return iter(self._datasets)

    def __len__(self) -> int:
        return len(self._datasets)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at time {self.time:g}: {', '.join(self)}>"


class Grid(Frame):
    """Fields at cell centres, shaped [nz, ny, nx] or [nz, ny, nx, 3]. In 2D nz is 1.

    `x`, `y` and `z` hold the centres along each axis. `cells`, `lower` and `spacing` are in the order x y z, and have
    two entries in 2D.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, "VTKHDF/CellData")
        with open_frame(path) as file:
            self.dimensions = int(file.attrs["dimensions"])
            image = file["VTKHDF"].attrs
            cells, lower, spacing = np.diff(image["WholeExtent"])[::2], image["Origin"], image["Spacing"]
        centres: list[Array] = [lower[axis] + (np.arange(cells[axis]) + 0.5) * spacing[axis] for axis in range(3)]
        self.x, self.y, self.z = centres
        self.cells: Array = cells[: self.dimensions]
        self.lower: Array = lower[: self.dimensions]
        self.spacing: Array = spacing[: self.dimensions]

    @property
    def cell_volume(self) -> float:
        """Per unit depth in 2D."""
        return float(np.prod(self.spacing))

    def middle_plane(self, name: str) -> Array:
        """A field on the vertical plane midway along y, shaped [nz, nx]; in 2D all of it. Reads only that plane."""
        if self.dimensions == 2:
            whole: Array = self[name][0]
            return whole
        with open_frame(self.path) as file:
            layers = file[self._datasets[name]][:, (self.cells[1] - 1) // 2 : self.cells[1] // 2 + 1]
        plane: Array = layers.mean(axis=1, dtype=float)
        return plane

    def centres(self) -> tuple[Array, Array, Array]:
        """The cells' x, y and z, shaped to broadcast against a scalar field."""
        return self.x[None, None, :], self.y[None, :, None], self.z[:, None, None]


class Volume(Frame):
    """What `pumice volumize` makes: boxes of fine voxels. An array holds one box after another.

    `first` and `sizes` have each box's lowest indices and its voxels, in the order x y z. `lower` and `spacing` are as
    for a Grid, and `refine` voxels make the side of a cell.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, "VTKHDF/Level0/CellData")
        with open_frame(path) as file:
            self.dimensions, self.refine = int(file.attrs["dimensions"]), int(file.attrs["refine"])
            self.lower: Array = file["VTKHDF"].attrs["Origin"][: self.dimensions]
            self.spacing: Array = file["VTKHDF/Level0"].attrs["Spacing"][: self.dimensions]
            boxes = file["VTKHDF/Level0/AMRBox"][...].astype(np.int64)
        self.first: Array = boxes[:, ::2]
        self.sizes: Array = boxes[:, 1::2] - self.first + 1

    @property
    def voxel_volume(self) -> float:
        """Per unit depth in 2D."""
        return float(np.prod(self.spacing))

    def tiles(self, name: str) -> Iterator[tuple[Array, Array]]:
        """Each box's `first`, and its values, indexed [z, y, x]. Reads one box at a time."""
        with open_frame(self.path) as file:
            values, counts = file[self._datasets[name]], self.sizes.prod(axis=1)
            for first, size, count, end in zip(self.first, self.sizes, counts, counts.cumsum()):
                yield first, values[end - count : end].reshape(*size[::-1], *values.shape[1:])


class Table(Frame):
    """Arrays with a row for each particle or body, in order of `id`, whichever ranks wrote them."""

    def __init__(self, path: Path, group: str, others: Mapping[str, str] | None = None) -> None:
        super().__init__(path, group, others)
        self.order = np.argsort(super().__getitem__("id"), kind="stable")

    def __getitem__(self, name: str) -> Array:
        rows: Array = super().__getitem__(name)[self.order]
        return rows


class Points(Table):
    """Particles, debris or whitewater."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "VTKHDF/PointData", {"position": "VTKHDF/Points"})


def rotate(orientation: Array, vectors: Array) -> Array:
    """By unit quaternions w x y z. Both broadcast."""
    twice = 2 * np.cross(orientation[..., 1:], vectors)
    turned: Array = vectors + orientation[..., :1] * twice + np.cross(orientation[..., 1:], twice)
    return turned


def read_triangles(path: Path) -> tuple[Array, Array]:
    """The points, and the triangles that index them. In the file, each rank numbered its own points from 0."""
    with open_frame(path) as file:
        names = ("Points", "Connectivity", "NumberOfPoints", "NumberOfCells")
        points, corners, point_counts, cell_counts = (file["VTKHDF"][name][...] for name in names)
    firsts = np.repeat(np.cumsum(point_counts) - point_counts, cell_counts)
    return points, corners.reshape(-1, 3) + firsts[:, None]


class Mesh(Frame):
    """A liquid's `triangles`, which index its `points`. The arrays have a row for each point.

    Points that ranks share are merged, and come in order of place.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, "VTKHDF/PointData")
        points, triangles = read_triangles(path)
        self.points: Array
        self.points, self._rows, places = np.unique(points, axis=0, return_index=True, return_inverse=True)
        self.triangles: Array = places.reshape(-1)[triangles]

    def __getitem__(self, name: str) -> Array:
        rows: Array = super().__getitem__(name)[self._rows]
        return rows

    @property
    def volume(self) -> float:
        """That it encloses."""
        return float(np.linalg.det(self.points[self.triangles].astype(float)).sum() / 6)


class Surface(Table):
    """The bodies' `triangles`, which index their `points` in the world. The arrays have a row for each triangle.

    A frame that holds only transforms has the triangles and arrays of its `geometry_frame`, moved to its own poses.
    `uv` and `normals` have a row for each point if `pumice post` had them from its cache, and are None otherwise.
    """

    def __init__(self, path: Path) -> None:
        with open_frame(path) as file:
            number = file.attrs.get("geometry_frame")
        super().__init__(path if number is None else path.with_name(f"bodies_{number:05}.hdf"), "VTKHDF/CellData")
        points, triangles = read_triangles(self.path)
        triangles = triangles[self.order]
        self._ids = self["id"]
        owners = np.full(len(points), -1)
        owners[triangles] = self._ids[:, None]
        used = np.argsort(owners, kind="stable")[np.count_nonzero(owners < 0) :]
        places = np.zeros(len(points), int)
        places[used] = np.arange(len(used))
        self._owners = owners[used]
        self.points: Array = points[used]
        self.triangles: Array = places[triangles]
        with open_frame(self.path) as file:
            arrays = file["VTKHDF/PointData"]
            self.uv: Array | None = arrays["uv"][...][used] if "uv" in arrays else None
            self.normals: Array | None = arrays["normal"][...][used] if "normal" in arrays else None
        if number is not None:
            self._move(Table(self.path, "Transforms"), Table(path, "Transforms"))

    def _move(self, then: Table, now: Table) -> None:
        rows = np.searchsorted(then["id"], self._owners)
        own = rotate(then["orientation"][rows] * [1, -1, -1, -1], self.points - then["position"][rows])
        self.points = (rotate(now["orientation"][rows], own) + now["position"][rows]).astype(self.points.dtype)
        self.time = now.time

    def bodies(self) -> Iterator[tuple[int, slice, slice]]:
        """Each body's id, and its rows of `points` and of `triangles`."""
        ids = np.unique(self._ids)
        ends = [np.searchsorted(rows, ids, side) for rows in (self._owners, self._ids) for side in ("left", "right")]
        for body, first_point, end_point, first, end in np.column_stack([ids, *ends]).tolist():
            yield body, slice(first_point, end_point), slice(first, end)
