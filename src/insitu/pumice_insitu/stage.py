"""The things in the built-in picture, as VTK data with their lighting worked in: smoke, bodies and a floor."""

from __future__ import annotations

from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkImageData, vtkNonMergingPointLocator, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
from vtkmodules.vtkFiltersModeling import vtkAdaptiveSubdivisionFilter
from vtkmodules.vtkRenderingCore import vtkTexture

from . import glow
from .light import Array, Light

BACKGROUND = np.array([0.075, 0.085, 0.11])
# These colours are linear, so that they can be multiplied by light.
SUN, SKY, FLOOR = np.array([0.86, 0.78, 0.66]), np.array([0.13, 0.17, 0.25]), np.array([0.085, 0.092, 0.115])
STATIC = [0.3, 0.31, 0.33]
MORTAR, PLASTER, BROKEN = np.array([[0.5, 0.47, 0.42], [0.85, 0.82, 0.75], [0.9, 0.75, 0.55]])
CHAR = np.array([0.015, 0.013, 0.012])
PALETTE = [[0.85, 0.25, 0.08], [0.04, 0.36, 0.72], [0.9, 0.6, 0.1], [0.08, 0.5, 0.3], [0.5, 0.14, 0.45]]


def on_screen(linear: Array) -> Array:
    return np.clip(linear, 0, 1) ** (1 / 2.2)


def add_array(data: Any, name: str, values: Array) -> None:
    array = numpy_to_vtk(np.ascontiguousarray(values), deep=True)
    array.SetName(name)
    data.GetPointData().AddArray(array)


def paint(data: Any, colours: Array) -> Any:
    add_array(data, "colour", np.rint(255 * colours).astype(np.uint8).reshape(-1, 3))
    return data


def polygons(points: Array, corners: Array) -> Any:
    mesh, cells = vtkPolyData(), vtkCellArray()
    mesh.SetPoints(vtkPoints())
    mesh.GetPoints().SetData(numpy_to_vtk(points.astype(np.float32), deep=True))
    cells.SetData(corners.shape[1], numpy_to_vtk(corners.astype(np.int64).ravel(), deep=True))
    mesh.SetPolys(cells)
    return mesh


def shade(albedo: Array, normals: Array, places: Array, light: Light, towards_camera: Array) -> Array:
    """The colours of surfaces that get the light of these places."""
    sun, sky = (share[:, None] for share in light.at_points(places))
    halfway = (light.sun + towards_camera) / np.linalg.norm(light.sun + towards_camera)
    diffuse, gloss, fill = (np.maximum(normals @ way, 0)[:, None] for way in (light.sun, halfway, towards_camera))
    ambient = (SKY * (1.1 + 0.5 * normals[:, 2:]) + 0.12 * fill) * (0.35 + 0.65 * sky)
    return on_screen(albedo * (ambient + SUN * sun * diffuse) + 0.2 * SUN * sun * gloss**50)


class Field:
    """A rank's part of one array of the grid channel, or of its magnitude, with ghost cells, indexed [z, y, x]."""

    def __init__(self, image: Any, cells: Array, name: str) -> None:
        self.origin, self.spacing = np.array(image.GetOrigin()), np.array(image.GetSpacing())
        self.cells = cells
        self.lower, self.upper = np.array(image.GetExtent()[::2]), np.array(image.GetExtent()[1::2])
        self.is_empty = image.GetNumberOfCells() == 0
        self.values = np.zeros((0, 0, 0), np.float32)
        if not self.is_empty:
            values = vtk_to_numpy(image.GetCellData().GetArray(name))
            values = np.linalg.norm(values, axis=1) if values.ndim > 1 else values
            self.values = values.astype(np.float32).reshape(np.maximum(self.upper - self.lower, 1)[::-1])
            ghosts = image.GetCellGhostArray()
            own = np.ones(values.size, bool) if ghosts is None else vtk_to_numpy(ghosts) == 0
            first, last = np.flatnonzero(own)[[0, -1]]
            self.start = self.lower + np.unravel_index(first, self.values.shape)[::-1]
            self.stop = self.lower + np.unravel_index(last, self.values.shape)[::-1] + 1

    def part(self, stop: Array) -> Array:
        """The values from this rank's first own cell up to `stop`."""
        return self.values[tuple(map(slice, (self.start - self.lower)[::-1], (stop - self.lower)[::-1]))]

    def cast_shadow(self, light: Light, extinction: float) -> None:
        if not self.is_empty:
            edges = [self.origin[a] + self.spacing[a] * np.arange(self.start[a], self.stop[a] + 1) for a in range(3)]
            light.add_smoke(extinction * self.part(self.stop), edges)

    def lit_volume(self, light: Light, heat: Field | None, paleness: Field | None = None) -> Any:
        """An image whose points are the cells' centres. Neighbouring ranks share a layer of them, and so abut.

        `heat` has levels of glow. They are negative brightnesses, so that a flame meets smoke through black.
        `paleness` scales the others.
        """
        image = vtkImageData()
        image.SetOrigin(self.origin + self.spacing / 2)
        image.SetSpacing(self.spacing)
        density = brightness = self.values
        if not self.is_empty:
            image.SetExtent(np.column_stack([self.start, self.upper - 1]).ravel().tolist())
            centres = [np.arange(self.start[a], self.upper[a]) + 0.5 for a in range(3)]
            sun, sky = light.on_grid([self.origin[a] + self.spacing[a] * centres[a] for a in range(3)])
            density, brightness = self.part(self.upper), 0.8 * sun + 0.2 * sky
            if paleness:
                brightness = brightness * paleness.part(self.upper)
            if heat:
                level = heat.part(self.upper)
                density = np.maximum(density, level)
                brightness = brightness * np.maximum(1 - 8 * level, 0) - level
        add_array(image, "density", density.ravel())
        add_array(image, "brightness", brightness.ravel())
        return image


def smoke_colours(albedo: list[float], hot: float) -> list[float]:
    """A colour map from brightness: the sky's blue in the shade, the sun's warmth outside it, and below 0 a glow."""
    levels = np.linspace(0, 1, 17)[:, None]
    colours = on_screen(albedo * (SKY * (0.25 + 0.75 * np.sqrt(levels)) + 0.95 * SUN * levels**1.5))
    points = np.hstack([levels, colours])
    if hot:
        points = np.vstack([np.hstack([-levels, on_screen(glow.colour_of(levels[:, 0], hot))])[:0:-1], points])
    return [float(number) for number in points.ravel()]


def fire_colours(hot: float) -> list[float]:
    """A colour map from temperature."""
    levels = np.linspace(0, 1, 17)
    colours = on_screen(glow.colour_of(levels, hot))
    return [float(number) for number in np.column_stack([np.linspace(glow.DIMMEST, hot, 17), colours]).ravel()]


class Bodies:
    """A rank's part of the bodies channel. A plane is the only body with just two triangles."""

    def __init__(self, mesh: Any) -> None:
        def of_triangles(name: str) -> Array:
            array = mesh.GetCellData().GetArray(name)  # the earliest frames lack some
            return np.zeros(len(self.triangles), int) if array is None else vtk_to_numpy(array).astype(np.int64)

        self.points = vtk_to_numpy(mesh.GetPoints().GetData()).astype(float).reshape(-1, 3)
        self.triangles = vtk_to_numpy(mesh.GetCells().GetConnectivityArray()).reshape(-1, 3)
        ids = of_triangles("id")
        _, body, sizes = np.unique(ids, return_inverse=True, return_counts=True)
        self.is_plane = sizes[body] == 2
        corners = self.points[self.triangles]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        is_level = normals[:, 2] > (1 - 1e-9) * np.linalg.norm(normals, axis=1)
        self.is_ground = self.is_plane & is_level
        self.groups, self.is_dynamic = of_triangles("group"), of_triangles("dynamic") != 0
        self.materials, self.is_inner = of_triangles("material"), of_triangles("inner") != 0
        char = mesh.GetCellData().GetArray("char")
        self.char = np.zeros(len(self.triangles)) if char is None else vtk_to_numpy(char)
        if self.is_inner.any():  # colours lie on points, so inner and outer faces must share none
            kept, places = np.unique(2 * self.triangles.astype(np.int64) + self.is_inner[:, None], return_inverse=True)
            self.points, self.triangles = self.points[kept // 2], places.reshape(-1, 3)
        self.tones = 0.6 + 0.55 * (ids * 0.6180339887 % 1)  # so that neighbours can be told apart

    def corners(self, chosen: Array) -> Array:
        return self.points[self.triangles[chosen]]

    def _albedo(self, coloured_groups: list[int]) -> Array:
        place = np.searchsorted(coloured_groups, self.groups) % len(PALETTE)
        colours = np.where(np.isin(self.groups, coloured_groups)[:, None], np.array(PALETTE)[place], STATIC)
        colours[self.materials == 2], colours[self.materials == 3] = MORTAR, PLASTER
        colours[self.is_inner] += 0.4 * (BROKEN - colours[self.is_inner])
        colours += np.sqrt(self.char)[:, None] * (CHAR - colours)
        albedo = np.zeros_like(self.points)
        albedo[self.triangles] = (colours * self.tones[:, None])[:, None]
        return albedo

    def flat_surface(self, coloured_groups: list[int], z: float) -> Any:
        """For 2D: pressed flat, just in front of the grid."""
        points = self.points * [1, 1, 0] + [0, 0, z]
        return paint(polygons(points, self.triangles), on_screen(self._albedo(coloured_groups)))

    def lit_surface(self, coloured_groups: list[int], light: Light, towards_camera: Array) -> Any:
        mesh = polygons(self.points, self.triangles[~self.is_ground])
        if not mesh.GetNumberOfCells():
            return paint(polygons(self.points[:0], self.triangles[:0]), np.zeros(0))
        add_array(mesh, "albedo", self._albedo(coloured_groups))
        with_normals = vtkPolyDataNormals()
        with_normals.SetInputData(mesh)
        with_normals.SetFeatureAngle(40)
        with_normals.ConsistencyOff()
        divided = vtkAdaptiveSubdivisionFilter()  # light is known at points only
        divided.SetInputConnection(with_normals.GetOutputPort())
        divided.SetLocator(vtkNonMergingPointLocator())  # keeps edges sharp
        divided.SetMaximumEdgeLength(4 * light.spacing)
        divided.SetMaximumTriangleArea(1e30)
        divided.SetMaximumNumberOfPasses(6)
        divided.Update()
        mesh = divided.GetOutput()

        normals, albedo = (vtk_to_numpy(mesh.GetPointData().GetArray(name)) for name in ("Normals", "albedo"))
        clearance = 1.5 * light.spacing * (normals + light.sun)  # from the body's own shadow
        points = vtk_to_numpy(mesh.GetPoints().GetData())
        colours = shade(albedo, normals, points + clearance, light, towards_camera)
        # ParaView merges equal points when it moves them between ranks, which would smear colours across edges.
        points -= 2e-3 * light.spacing * normals * (1 + albedo.sum(axis=1, keepdims=True))
        mesh.GetPointData().Initialize()
        return paint(mesh, colours)


def floor_sheet(light: Light, height: float, is_here: bool) -> Any:
    """The bottom of the light's lattice. It is one face, since ParaView cuts and moves every face between ranks."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])[: 4 * is_here]
    nodes = corners * (light.counts[:2] - 1)
    points = np.column_stack([light.lower[:2] + light.spacing * nodes, np.full(len(nodes), height)])
    sheet = paint(polygons(points, np.arange(len(points)).reshape(-1, 4)), np.ones_like(points))
    add_array(sheet, "texel", ((nodes + 0.5) / light.counts[:2]).astype(np.float32))
    sheet.GetPointData().SetActiveTCoords("texel")
    return sheet


def floor_texture(light: Light, height: float) -> Any:
    """The light on the floor, fading into the background at its rim."""
    x, y = light.nodes(0), light.nodes(1)
    sun, sky = (share[0, ..., None] for share in light.on_grid([x, y, np.array([height])]))
    colours = on_screen(FLOOR * (2 * SKY + 0.9 * SUN * sun) * (0.55 + 0.45 * sky))
    u, v = np.meshgrid(np.linspace(-1, 1, len(x)), np.linspace(-1, 1, len(y)))
    fade = np.clip((1 - (u**4 + v**4) ** 0.25) / 0.45, 0, 1)[..., None]
    colours = BACKGROUND + (colours - BACKGROUND) * fade**2 * (3 - 2 * fade)
    image, texture = vtkImageData(), vtkTexture()
    image.SetDimensions(len(x), len(y), 1)
    paint(image, colours).GetPointData().SetActiveScalars("colour")
    texture.SetInputData(image)
    texture.InterpolateOn()
    return texture
