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
FACES += 1e-3 * NORMALS[:, None]  # ParaView would merge equal corners, and their colours
AREA = 4 * SEMI_AXES.prod() * np.linalg.norm(1 / SEMI_AXES)  # a convex body's mean outline is a quarter of this


def rotate(orientation: Array, vectors: Array) -> Array:
    twice = 2 * np.cross(orientation[..., 1:], vectors)
    return vectors + orientation[..., :1] * twice + np.cross(orientation[..., 1:], twice)


def speck(normal: Array) -> Array:
    """A triangle of area 1. It is no vertex, since ParaView aborts when it cuts those up between ranks."""
    across = np.cross(normal, np.eye(3)[np.abs(normal).argmin()])
    across /= np.linalg.norm(across)
    return np.array([[1, 0], [0, 1], [-1, -1]]) @ np.array([across, np.cross(normal, across)]) * (2 / 3) ** 0.5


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
        dots = np.broadcast_to(pixel * speck(towards_camera), (len(specks), 3, 3))

        facing = np.vstack([normals[rows, faces], np.tile(towards_camera, (len(specks), 1))])
        drawn = np.concatenate([owners, specks])
        albedo = ALBEDO * (0.55 + 0.6 * self._share(0x9E3779B97F4A7C15)[drawn, None])
        if light:
            places = self.position[drawn] + 1.5 * light.spacing * (light.sun + towards_camera)  # clear of its wall
            colours = stage.shade(albedo, facing, places, light, towards_camera)
        else:
            colours = stage.on_screen(albedo)
        points = (self.position[drawn, None] + np.vstack([corners, dots])).reshape(-1, 3)
        return stage.paint(stage.polygons(points, np.arange(len(points)).reshape(-1, 3)), colours.repeat(3, axis=0))
