"""A liquid in the built-in picture: its surface, opaque and glossy, with whitewater as specks."""

from __future__ import annotations

from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy

from . import stage
from .debris import speck
from .light import Array, Light

DEEP, STIRRED, WHITE = np.array([[0.015, 0.16, 0.3], [0.16, 0.5, 0.58], [1.15, 1.2, 1.25]])  # linear albedos
HORIZON = np.array([0.3, 0.42, 0.55])  # what the surface mirrors at a grazing angle
STIRRING = 40.0  # the vorticity at which it is half way to STIRRED, in 1/s
SPRAY, FOAM = 0, 1  # of the whitewater's kinds, those that can be seen
MOST_SPECKS = 300_000  # on a rank
VAPOURS = {"steam": 2.0, "mist": 1.0}  # how much denser each looks than smoke


def points_of(data: Any) -> Array:
    return vtk_to_numpy(data.GetPoints().GetData()).astype(float).reshape(-1, 3)


def array_of(data: Any, name: str) -> Array:
    return vtk_to_numpy(data.GetPointData().GetArray(name))


class Water:
    """A rank's part of the surface channel."""

    def __init__(self, mesh: Any) -> None:
        self.points, self.normals = points_of(mesh), array_of(mesh, "normal").reshape(-1, 3)
        self.triangles = vtk_to_numpy(mesh.GetCells().GetConnectivityArray()).reshape(-1, 3)
        self.vorticity = array_of(mesh, "vorticity")

    def lit(self, light: Light, towards_camera: Array) -> Any:
        """It casts no shadow. Fresnel's reflection is Schlick's approximation."""
        stirred = (self.vorticity / (self.vorticity + STIRRING))[:, None]
        albedo = DEEP + stirred * (STIRRED - DEEP)
        places = self.points + 1.5 * light.spacing * (self.normals + light.sun)
        mirrored = 0.02 + 0.98 * (1 - np.abs(self.normals @ towards_camera)[:, None]) ** 5
        colours = stage.shade(albedo, self.normals, places, light, towards_camera)
        colours += mirrored * (stage.on_screen(HORIZON) - colours)
        return stage.paint(stage.polygons(self.points, self.triangles), colours)


def lit_whitewater(data: Any, light: Light, towards_camera: Array, pixel: float, lift: float) -> Any:
    """Foam may lie a little below the mesh, so it is drawn `lift` nearer to the camera."""
    kinds, ids = array_of(data, "kind"), array_of(data, "id")
    shown = np.flatnonzero((kinds == SPRAY) | (kinds == FOAM))
    shown = shown[ids[shown] % (len(shown) // MOST_SPECKS + 1) == 0]
    places = points_of(data)[shown] + lift * towards_camera
    sizes = 1.6 * pixel * np.sqrt(np.clip(3 * array_of(data, "life")[shown], 0, 1))
    facing = np.tile((light.sun + towards_camera) / np.linalg.norm(light.sun + towards_camera), (len(shown), 1))
    colours = stage.shade(WHITE, facing, places + 1.5 * light.spacing * light.sun, light, towards_camera)
    corners = (places[:, None] + sizes[:, None, None] * speck(towards_camera)).reshape(-1, 3)
    return stage.paint(stage.polygons(corners, np.arange(len(corners)).reshape(-1, 3)), colours.repeat(3, axis=0))
