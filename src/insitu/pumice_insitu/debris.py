"""Debris in the built-in picture: lit chips, and specks for those that are smaller than a pixel."""

from __future__ import annotations

from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy

from . import stage
from .light import Array, Light

ALBEDO = np.array([0.62, 0.46, 0.32])
MOST_CHIPS = 100_000  # on a rank; the smallest of any more are specks
# The faces of the chip that `pumice export` gives a particle of radius 1: an octahedron. One for each octant.
OCTANTS = np.array(list(np.ndindex(2, 2, 2))) * 2 - 1
SEMI_AXES = np.array([1, 0.8, 0.6])
FACES = (OCTANTS * SEMI_AXES)[:, :, None] * np.eye(3)
FACES[OCTANTS.prod(axis=1) < 0] = FACES[OCTANTS.prod(axis=1) < 0, ::-1]  # all wound outward
NORMALS = OCTANTS / SEMI_AXES / np.linalg.norm(1 / SEMI_AXES)
AREA = 4 * SEMI_AXES.prod() * np.linalg.norm(1 / SEMI_AXES)  # a convex body's mean outline is a quarter of this


def rotate(orientation: Array, vectors: Array) -> Array:
    twice = 2 * np.cross(orientation[..., 1:], vectors)
    return vectors + orientation[..., :1] * twice + np.cross(orientation[..., 1:], twice)


class Debris:
    """A rank's part of the debris channel, with its particles made so many times larger."""

    def __init__(self, data: Any, magnification: float = 1) -> None:
        def array(name: str) -> Array:
            return vtk_to_numpy(data.GetPointData().GetArray(name))

        self.position = vtk_to_numpy(data.GetPoints().GetData()).reshape(-1, 3)
        self.radius = magnification * array("radius")
        self.orientation, self.ids = array("orientation").reshape(-1, 4), array("id")

    def _share(self, step: int) -> Array:
        """From 0 to 1, and the same for a particle in every picture. Ids may be too large for floats."""
        return (self.ids.astype(np.uint64) * np.uint64(step) >> np.uint64(40)) / 2**24

    def cast_shadow(self, light: Light) -> None:
        light.add_samples(self.position, 0.1 * AREA * (self.radius / light.spacing) ** 2)

    def lit(self, light: Light | None, towards_camera: Array, pixel: float) -> Any:
        """`pixel` is the width of one. Specks are thinned so as to cover as much of the picture as their chips."""
        is_chip = self.radius > pixel
        if is_chip.sum() > MOST_CHIPS:
            is_chip = self.radius > np.partition(self.radius, -MOST_CHIPS)[-MOST_CHIPS]
        is_speck = ~is_chip & (self._share(0xC13FA9A902A6328F) < AREA / 4 * (self.radius / pixel) ** 2)
        chips, specks = np.flatnonzero(is_chip), np.flatnonzero(is_speck)
        normals = rotate(self.orientation[chips, None], NORMALS)
        rows, faces = np.nonzero(normals @ towards_camera > -0.3)  # a margin for perspective
        owners = chips[rows]
        corners = rotate(self.orientation[owners, None], self.radius[owners, None, None] * FACES[faces])
        points = np.vstack([(self.position[owners, None] + corners).reshape(-1, 3), self.position[specks]])

        facing = np.vstack([normals[rows, faces], np.tile(towards_camera, (len(specks), 1))])
        drawn = np.concatenate([owners, specks])
        albedo = ALBEDO * (0.55 + 0.6 * self._share(0x9E3779B97F4A7C15)[drawn, None])
        if light:
            places = self.position[drawn] + 1.5 * light.spacing * (light.sun + towards_camera)  # clear of its wall
            colours = stage.shade(albedo, facing, places, light, towards_camera)
        else:
            colours = stage.on_screen(albedo)
        count = 3 * len(owners)
        mesh = stage.polygons(points, np.arange(count).reshape(-1, 3))
        mesh.SetVerts(stage.cell_array(np.arange(count, len(points))[:, None]))
        return stage.paint(mesh, colours.repeat(np.repeat([3, 1], [len(owners), len(specks)]), axis=0))
