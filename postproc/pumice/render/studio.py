"""Hands stored frames to the picture that Catalyst draws in a run. Loading this starts ParaView."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from paraview import simple
from pumice_insitu.scene import DRAWN, Scene
from pumice_insitu.settings import Settings
from pumice_insitu.water import VAPOURS
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import VTK_TRIANGLE, vtkCellArray, vtkImageData, vtkUnstructuredGrid

from ..footage import Footage, load
from ..frames import Array, Frame, Surface
from ..writing import write_whole
from .gas import Gas, field_names, read_gas
from .survey import Survey


class Alone:
    """As much of mpi4py's communicator as a Scene uses, for one process without MPI."""

    rank = 0

    def allgather(self, value: Any) -> list[Any]:
        return [value]

    def Allreduce(self, own: Array, total: Array) -> None:
        total[...] = own


def as_vtk(values: Array, name: str = "") -> Any:
    array = numpy_to_vtk(np.ascontiguousarray(values), deep=True)
    array.SetName(name)
    return array


def add_arrays(data: Any, frame: Frame, *names: str) -> None:
    for name in names:
        data.AddArray(as_vtk(load(frame, name), name))


def point_set(points: Array) -> Any:
    data = vtkUnstructuredGrid()
    data.SetPoints(vtkPoints())
    data.GetPoints().SetData(as_vtk(points))
    return data


def image(gas: Gas, name: str) -> Any:
    data, flat = vtkImageData(), 3 - len(gas.lower)
    data.SetOrigin([*gas.lower, *[0] * flat])
    data.SetSpacing([*gas.spacing, *[1] * flat])
    data.SetDimensions(np.array(gas.values.shape[::-1]) + [1, 1, 1 - flat])
    data.GetCellData().AddArray(as_vtk(gas.values.ravel(), name))
    return data


def triangle_set(points: Array, triangles: Array) -> Any:
    data, cells = point_set(points), vtkCellArray()
    cells.SetData(3, as_vtk(triangles.astype(np.int64).ravel()))
    data.SetCells(VTK_TRIANGLE, cells)
    return data


def solids(surface: Surface) -> Any:
    """Only faces that look at the camera are drawn, so a sheet gets a back."""
    backed = (
        np.flatnonzero(load(surface, "sheet") & load(surface, "dynamic")) if "sheet" in surface else np.zeros(0, int)
    )
    used, backs = np.unique(surface.triangles[backed, ::-1], return_inverse=True)
    triangles = np.vstack([surface.triangles, len(surface.points) + backs.reshape(-1, 3)])
    data = triangle_set(np.vstack([surface.points, surface.points[used]]), triangles)
    for name in surface:
        values = load(surface, name)
        data.GetCellData().AddArray(as_vtk(np.concatenate([values, values[backed]]), name))
    return data


def unstructured(footage: Footage, view: str, number: int) -> Any:
    if view == "bodies":
        return solids(footage.surface(number))
    if view == "surface":
        mesh = footage.mesh(number)
        data = triangle_set(mesh.points, mesh.triangles)
        add_arrays(data.GetPointData(), mesh, "normal", "vorticity")
    else:
        points, names = (
            footage.points(view, number),
            ("radius", "orientation") if view == "debris" else ("kind", "life"),
        )
        data = point_set(load(points, "position"))
        add_arrays(data.GetPointData(), points, "id", *names)
    return data


class Studio:
    """Draws the frames of runs that share a survey and their views. A new one ends the last."""

    def __init__(self, settings: Settings, survey: Survey, views: list[str], text_size: int = 0) -> None:
        if simple.GetViews():
            simple.ResetSession()
        self.field, self.glows = survey.field, survey.hot > 0
        names = ["grid"] * bool(survey.field) + [view for view in views if view in DRAWN and view != "grid"]
        self.producers = {name: simple.PVTrivialProducer() for name in names}
        settings = replace(settings, field=survey.field, low=survey.low, high=survey.high, hot=survey.hot)
        self.scene = Scene(Alone(), settings, self.producers, {}, text_size)
        self.scene.hold_still(survey.box, survey.subject)
        self.scene.bottom = survey.bottom

    def draw(self, footage: Footage, number: int, path: Path) -> None:
        for name, producer in self.producers.items():
            if name == "grid":
                data = image(read_gas(footage, number, self.field), self.field)
                vapours = set(VAPOURS) & set(field_names(footage)) if self.field == "smoke" else set()
                for other in ["temperature"] * self.glows + sorted(vapours):
                    data.GetCellData().AddArray(as_vtk(read_gas(footage, number, other).values.ravel(), other))
                producer.WholeExtent = data.GetExtent()
            else:
                data = unstructured(footage, name, number)
            producer.GetClientSideObject().SetOutput(data)
            producer.SMProxy.MarkModified(producer.SMProxy)
        with tempfile.TemporaryDirectory() as scratch:  # ParaView goes by a file's extension, which a draft lacks
            self.scene.draw(footage.times[number], f"{scratch}/picture.png")
            write_whole(path, Path(scratch, "picture.png").read_bytes())
