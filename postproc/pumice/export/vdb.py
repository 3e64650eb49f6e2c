"""OpenVDB: a file a frame, with a sparse grid for each field. A voxel's centre is its cell's."""

from __future__ import annotations

import importlib
import json
import math
import mmap
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..footage import Footage, choose_names, load, reading
from ..frames import Array, Frame, Grid, Volume
from ..writing import Refusal, claim, drafting, write_text

INDEX = "index.json"  # the files' times and grids, which USD refers to without OpenVDB
THRESHOLD = 1e-6


def library() -> Any:
    for name in ("openvdb", "pyopenvdb"):  # before version 12
        with suppress(ImportError):
            return importlib.import_module(name)
    raise Refusal(
        "--format vdb needs OpenVDB's Python module: python3-openvdb from Debian, or openvdb from conda-forge"
    )


def read_threshold(given: str | float | None) -> float:
    threshold = math.nan
    with suppress(ValueError):
        threshold = THRESHOLD if given is None else float(given)
    if not 0 <= threshold < 1:
        raise Refusal(f"--threshold cannot be {given}; give a share from 0 up to 1, such as 1e-3")
    return threshold


def grid_name(field: str, frame: Frame) -> str:
    """Renderers look for smoke under the name density."""
    return "density" if field == "smoke" and "density" not in frame else field


def transform(frame: Grid | Volume) -> list[list[float]]:
    """From indices to metres, for row vectors. A 2D grid is one layer of voxels about z = 0."""
    matrix = np.diag([*frame.spacing, *[frame.spacing.min()] * (3 - frame.dimensions), 1.0])
    matrix[3, : frame.dimensions] = frame.lower + frame.spacing / 2
    return list(matrix.tolist())


def open_gas(footage: Footage, number: int) -> Grid | Volume:
    return footage.volume(number) if "volume" in footage.views else footage.grid(number)


def boxes_of(frame: Grid | Volume, field: str) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Each one's lowest indices, and its values, indexed [z, y, x]."""
    if isinstance(frame, Grid):
        yield (0, 0, 0), load(frame, field)
        return
    with reading(frame.path):
        for first, values in frame.tiles(field):
            yield tuple(first.tolist()), values


def sparse_grid(frame: Grid | Volume, field: str, background: float, threshold: float) -> Any:
    """Voxels near the background are left inactive."""
    tolerance, is_vector = 0.0, False
    for _, values in boxes_of(frame, field):
        departures, is_vector = np.abs(values.astype(np.float32) - np.float32(background)), values.ndim == 4
        tolerance = max(tolerance, threshold * float(departures.max(initial=0, where=np.isfinite(departures))))
    grid = library().Vec3SGrid() if is_vector else library().FloatGrid(background)
    for first, values in boxes_of(frame, field):
        voxels = np.ascontiguousarray(values.swapaxes(0, 2), np.float32)
        grid.copyFromArray(voxels, first, (tolerance,) * 3 if is_vector else tolerance)
    return grid


def is_whole(path: Path) -> bool:
    """OpenVDB does not notice a failed write. The last thing that it writes is the offset at which the file ends."""
    size = path.stat().st_size
    if not size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.rfind(size.to_bytes(8, sys.byteorder)) >= 0


def write_frame(footage: Footage, number: int, path: Path, fields: list[str] | None, threshold: float) -> Any:
    """Returns its entry in the index."""
    frame, grids, kinds = open_gas(footage, number), [], {}
    for field in frame if fields is None else [field for field in fields if field in frame]:
        grids.append(grid := sparse_grid(frame, field, footage.ambient(field), threshold))
        grid.name = grid_name(field, frame)
        grid.transform = library().createLinearTransform(transform(frame))
        if field == "smoke":
            grid.gridClass = library().GridClass.FOG_VOLUME
        if field == "velocity":  # it turns with the volume, and rest coordinates must not
            grid.vectorType = library().VectorType.CONTRAVARIANT_RELATIVE
        kinds[grid.name] = "float" if grid.valueTypeName == "float" else "float3"
    with drafting(path) as draft:
        library().write(str(draft), grids, {"creator": "pumice", "time": frame.time})
        if not is_whole(draft):
            raise OSError(f"{path} was cut short; is the disk full?")
    return {"file": path.name, "time": frame.time, "grids": kinds}


def write(footage: Footage, folder: Path, fields: str | None, threshold: str | float | None) -> None:
    library()
    share = read_threshold(threshold)
    chosen = None if fields is None else choose_names("--fields", fields, open_gas(footage, max(footage.times)))
    names = {number: f"{footage.views[0]}_{number:05}.vdb" for number in footage.times}
    claim(folder, [INDEX, *names.values()])
    index = {number: write_frame(footage, number, folder / name, chosen, share) for number, name in names.items()}
    write_text(folder / INDEX, [json.dumps(index, indent=1), "\n"])
