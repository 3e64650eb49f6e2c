"""The field that a picture shows, from the grid or, if only they were stored, from FLIP's particles."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..footage import Footage, load
from ..frames import Array, Points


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


def read_gas(footage: Footage, number: int, name: str) -> Gas:
    if "grid" not in footage.views:
        return from_particles(footage, footage.points("particles", number), name)
    grid = footage.grid(number)
    values = load(grid, name)
    return Gas(grid.lower, grid.spacing, as_scalar(values, values.ndim > 3))
