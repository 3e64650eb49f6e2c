"""Shadows for the built-in picture, which ParaView's volume renderer lacks.

Smoke and bodies are summed on a coarse lattice, whose size does not depend on the run's. Every rank then carries the
optical depth down through it, layer by layer, once along the sun's rays and once straight down with blurring, for the
sky. All ranks get the same light, so there are no seams.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any

POINTS, POINTS_A_PIXEL = 1_500_000, 4  # in the lattice, at most
BODY_DEPTH = 2.5  # the optical depth of one wall of a body


def interpolator(count: int, places: Array, axis: int) -> Callable[[Array], Array]:
    """Linear, at fractional indices along x, y or z of values[z, y, x]. Beyond the ends it is constant."""
    places = np.clip(places, 0, count - 1)
    below = places.astype(int)
    above, share = np.minimum(below + 1, count - 1), (places - below).astype(np.float32).reshape([-1] + [1] * axis)

    def at_places(values: Array) -> Array:
        lower, result = values.take(below, -1 - axis, mode="clip"), values.take(above, -1 - axis, mode="clip")
        result -= lower
        result *= share
        result += lower
        return result

    return at_places


def interpolate(values: Array, places: Array, axis: int) -> Array:
    return interpolator(values.shape[-1 - axis], places, axis)(values)


class Light:
    """Add what casts shadows, call `shine`, then ask how much sun and sky reach a place."""

    def __init__(self, lower: Array, upper: Array, sun: Array, pixels: int) -> None:
        size = upper - lower
        self.spacing = float(max((size.prod() / min(POINTS, POINTS_A_PIXEL * pixels)) ** (1 / 3), size.max() / 256))
        self.lower, self.sun = lower, sun
        self.counts = np.ceil(size / self.spacing).astype(int) + 1
        self.depth = np.zeros(self.counts[::-1], np.float32)  # optical, across one spacing
        self.sunlight = self.skylight = self.depth

    def nodes(self, axis: int) -> Array:
        return self.lower[axis] + self.spacing * np.arange(self.counts[axis])

    def add_smoke(self, extinction: Array, edges: list[Array]) -> None:
        """Shares each cell among the nodes whose cubes it overlaps. `edges` bound the cells along x, y and z."""
        for axis, edge in enumerate(edges):
            running = np.insert(extinction.cumsum(-1 - axis), 0, 0, -1 - axis)
            bounds = self.lower[axis] + self.spacing * (np.arange(self.counts[axis] + 1) - 0.5)
            width = float(edge[1] - edge[0])
            extinction = np.diff(interpolate(running, (bounds - edge[0]) / width, axis), axis=-1 - axis)
            extinction *= width / self.spacing
        self.depth += extinction * self.spacing

    def add_triangles(self, corners: Array) -> None:
        """Scatters samples over corners[triangle, 3, 3], in the R2 sequence, so that they fall evenly."""
        sides = corners[:, 1:] - corners[:, :1]
        areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / (2 * self.spacing**2)
        counts = np.clip(np.ceil(6 * areas), 1, 200_000).astype(int)
        owner = np.repeat(np.arange(len(counts)), counts)
        serial = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
        weights = (1 / 3 + serial[:, None] * [0.7548776662, 0.5698402910]) % 1
        weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
        samples = corners[owner, 0] + np.einsum("sw,swx->sx", weights, sides[owner])
        self.add_samples(samples, (areas / counts)[owner])

    def add_samples(self, samples: Array, areas: Array) -> None:
        """Patches of wall at these points. Their areas are in squares of the spacing."""
        index = np.rint((samples - self.lower) / self.spacing).astype(int)
        inside = ((index >= 0) & (index < self.counts)).all(axis=1)
        flat = np.ravel_multi_index(tuple(index[inside, ::-1].T), self.depth.shape)
        shares = np.bincount(flat, areas[inside], self.depth.size)
        self.depth += BODY_DEPTH * shares.reshape(self.depth.shape)

    def shine(self, comm: Any) -> None:
        """Collective."""
        total = np.empty_like(self.depth)
        comm.Allreduce(self.depth, total)
        along_x, along_y = (
            interpolator(count, np.arange(count) + self.sun[axis] / self.sun[2], axis)
            for axis, count in enumerate(self.counts[:2])
        )

        def slant(layer: Array) -> Array:
            return along_y(along_x(layer))

        # Light that scatters many times goes deeper than the direct ray: a second term with less extinction.
        total /= self.sun[2]
        self.sunlight = 0.65 * descend(total, slant) + 0.35 * descend(total / 5, slant)
        self.skylight = descend(total / 4, blur)

    def on_grid(self, coordinates: list[Array]) -> tuple[Array, Array]:
        """Sun and sky at the points [z, y, x] of a grid with these x, y and z."""
        sun, sky = self.sunlight, self.skylight
        for axis in (2, 1, 0):
            places = (coordinates[axis] - self.lower[axis]) / self.spacing
            sun, sky = interpolate(sun, places, axis), interpolate(sky, places, axis)
        return sun, sky

    def at_points(self, points: Array) -> tuple[Array, Array]:
        places = np.clip((points - self.lower) / self.spacing, 0, self.counts - 1.001)
        base = places.astype(int)
        sun, sky = np.zeros(len(points)), np.zeros(len(points))
        for corner in np.ndindex(2, 2, 2):
            index = tuple((base + corner)[:, ::-1].T)
            weight = (1 - np.abs(places - base - corner)).prod(axis=1)
            sun += weight * self.sunlight[index]
            sky += weight * self.skylight[index]
        return sun, sky


def blur(layer: Array) -> Array:
    padded = np.pad(layer, 1, "edge")
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 9


def descend(depth: Array, carry: Callable[[Array], Array]) -> Array:
    """The share of light that reaches each node from above. `carry` takes it from one layer to the next."""
    light = np.exp(-depth / 2)
    arriving = np.ones_like(light[0])
    for layer in light[::-1]:
        leaving = arriving * layer**2
        layer *= arriving
        arriving = carry(leaving) + np.float32(1e-12)  # subnormal numbers are slow
    return light
