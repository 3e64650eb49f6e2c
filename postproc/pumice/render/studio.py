"""Hands stored frames to the picture that Catalyst draws in a run. Loading this starts ParaView."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from paraview import simple
from pumice_insitu.scene import Scene
from pumice_insitu.settings import Settings
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import VTK_TRIANGLE, vtkCellArray, vtkImageData, vtkUnstructuredGrid

from ..footage import Footage, load
from ..frames import Array, Frame
from ..writing import write_whole
from .gas import Gas, read_gas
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


def bodies(footage: Footage, number: int) -> Any:
    surface, cells = footage.surface(number), vtkCellArray()
    data = point_set(surface.points)
    cells.SetData(3, as_vtk(surface.triangles.astype(np.int64).ravel()))
    data.SetCells(VTK_TRIANGLE, cells)
    add_arrays(data.GetCellData(), surface, *surface)
    return data


def debris(footage: Footage, number: int) -> Any:
    chips = footage.points("debris", number)
    data = point_set(load(chips, "position"))
    add_arrays(data.GetPointData(), chips, "id", "radius", "orientation")
    return data


class Studio:
    """Draws the frames of runs that share a survey and their views. A new one ends the last."""

    def __init__(self, settings: Settings, survey: Survey, views: list[str], text_size: int = 0) -> None:
        if simple.GetViews():
            simple.ResetSession()
        self.field, self.glows = survey.field, survey.hot > 0
        names = ["grid"] * bool(survey.field) + [view for view in views if view in ("bodies", "debris")]
        self.producers = {name: simple.PVTrivialProducer() for name in names}
        settings = replace(settings, field=survey.field, low=survey.low, high=survey.high, hot=survey.hot)
        self.scene = Scene(Alone(), settings, self.producers, {}, text_size)
        self.scene.hold_still(survey.box, survey.subject)
        self.scene.bottom = survey.bottom

    def draw(self, footage: Footage, number: int, path: Path) -> None:
        for name, producer in self.producers.items():
            if name == "grid":
                data = image(read_gas(footage, number, self.field), self.field)
                if self.glows:
                    temperature = read_gas(footage, number, "temperature").values
                    data.GetCellData().AddArray(as_vtk(temperature.ravel(), "temperature"))
                producer.WholeExtent = data.GetExtent()
            else:
                data = (bodies if name == "bodies" else debris)(footage, number)
            producer.GetClientSideObject().SetOutput(data)
            producer.SMProxy.MarkModified(producer.SMProxy)
        with tempfile.TemporaryDirectory() as scratch:  # ParaView goes by a file's extension, which a draft lacks
            self.scene.draw(footage.times[number], f"{scratch}/picture.png")
            write_whole(path, Path(scratch, "picture.png").read_bytes())
