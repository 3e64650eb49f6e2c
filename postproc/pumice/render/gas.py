"""The field that a picture shows, from the grid, from a fine volume or from FLIP's particles."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..footage import Footage, load, reading
from ..frames import Array, Points, Volume

MOST_VOXELS = 2**25  # of a volume that is drawn


@dataclass
class Gas:
    """`values` are a field or its magnitude, indexed [z, y, x]. `lower` and `spacing` have two entries in 2D."""

    lower: Array
    spacing: Array
    values: Array

    @property
    def box(self) -> Array:
        cells = self.values.shape[::-1][: len(self.lower)]
        return in_space(np.array([self.lower, self.lower + self.spacing * cells]))

    def centres(self, cells: Array) -> Array:
        """Of the cells with these flat indices."""
        indices = np.column_stack(np.unravel_index(cells, self.values.shape)[::-1])
        return in_space(self.lower + self.spacing * (indices[:, : len(self.lower)] + 0.5))


def in_space(points: Array) -> Array:
    return np.pad(points, [(0, 0), (0, 3 - points.shape[1])])


def field_names(footage: Footage) -> list[str]:
    last = max(footage.times)
    if "volume" in footage.views:
        return list(footage.volume(last))
    if "grid" in footage.views:
        return list(footage.grid(last))
    if "particles" in footage.views:
        return [name for name in footage.points("particles", last) if name not in ("id", "position")]
    return []


def as_scalar(values: Array, is_vector: bool) -> Array:
    """What is not finite counts as 0, so that the frames before a failure keep their scale."""
    with np.errstate(all="ignore"):
        scalar = (np.linalg.norm(values, axis=-1) if is_vector else values).astype(np.float32)
    return np.where(np.isfinite(scalar), scalar, np.float32(0))


def from_particles(footage: Footage, particles: Points, name: str) -> Gas:
    """The mean in each cell of the box that has particles. Thinned ones get coarser cells, so that few are empty."""
    lower, upper, cells = (np.array(footage.deck["domain"][key], float) for key in ("lower", "upper", "cells"))
    cells = np.ceil(cells / particles.stride).astype(int)
    spacing, values = (upper - lower) / cells, load(particles, name)
    indices = np.clip(((load(particles, "position")[:, : len(cells)] - lower) / spacing).astype(int), 0, cells - 1)
    first, last = (indices.min(axis=0), indices.max(axis=0)) if len(indices) else (cells // 2, cells // 2)
    cells = last - first + 1
    flat = np.ravel_multi_index(tuple((indices - first).T[::-1]), tuple(cells[::-1]))
    counts = np.bincount(flat, minlength=cells.prod())
    sums = np.bincount(flat, as_scalar(values, values.ndim > 1), cells.prod())
    means = np.where(counts, sums / np.maximum(counts, 1), footage.ambient(name))
    return Gas(lower + first * spacing, spacing, means.astype(np.float32).reshape(-1, cells[1], cells[0]))


def from_volume(volume: Volume, name: str, ambient: float) -> Gas:
    """The box round the tiles. If it has too many voxels, they are averaged in blocks that divide a cell."""
    first, refine = volume.first.min(axis=0), volume.refine
    voxels, is_refined = (volume.first + volume.sizes).max(axis=0) - first, np.arange(3) < volume.dimensions
    sides = [side for side in range(1, refine + 1) if refine % side == 0]
    side = next((side for side in sides if voxels.prod() <= MOST_VOXELS * side**volume.dimensions), refine)
    block = np.where(is_refined, side, 1)
    values = np.full((voxels // block)[::-1], ambient, np.float32)
    for corner, tile in volume.tiles(name):
        (x, y, z), (nz, ny, nx) = (corner - first) // block, tile.shape[:3] // block[::-1]
        blocks = as_scalar(tile, tile.ndim > 3).reshape(nz, block[2], ny, side, nx, side)
        values[z : z + nz, y : y + ny, x : x + nx] = blocks.mean(axis=(1, 3, 5))
    return Gas(volume.lower + first[is_refined] * volume.spacing, side * volume.spacing, values)


def read_gas(footage: Footage, number: int, name: str) -> Gas:
    if "volume" in footage.views:
        volume = footage.volume(number)
        with reading(volume.path):
            return from_volume(volume, name, footage.ambient(name))
    if "grid" not in footage.views:
        return from_particles(footage, footage.points("particles", number), name)
    grid = footage.grid(number)
    values = load(grid, name)
    return Gas(grid.lower, grid.spacing, as_scalar(values, values.ndim > 3))
