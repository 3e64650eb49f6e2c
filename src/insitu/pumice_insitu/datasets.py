"""VTK data sets over pumice's memory, from the descriptions that channel.c writes."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import (
    VTK_LINE,
    VTK_TRIANGLE,
    VTK_VERTEX,
    vtkCellArray,
    vtkImageData,
    vtkUniformGrid,
    vtkUnstructuredGrid,
)

Description = dict[str, Any]

CELLS = {"points": (VTK_VERTEX, 1), "lines": (VTK_LINE, 2), "mesh": (VTK_TRIANGLE, 3)}  # and their corners


class Channel:
    """`data` is valid until `release`. `whole_extent` is None unless it is an image."""

    def __init__(self, description: Description) -> None:
        self._borrowed: list[Any] = []
        self.whole_extent: list[int] | None = None
        self.data = self._image(description) if description["kind"] == "grid" else self._unstructured(description)

    def release(self) -> None:
        """Empties the arrays, so that what ParaView still holds cannot reach freed memory."""
        for array in self._borrowed:
            array.Initialize()
        self.data.Initialize()

    def _borrow(self, address: int, dtype: str, count: int, components: int = 1) -> Any:
        size = count * components * np.dtype(dtype).itemsize
        memory = (ctypes.c_char * size).from_address(address) if size else bytearray()
        array = numpy_to_vtk(np.frombuffer(memory, dtype).reshape(count, components), deep=False)
        self._borrowed.append(array)
        return array

    def _array(self, entry: Description, count: int) -> Any:
        array = self._borrow(entry["address"], entry["type"], count, entry["components"])
        array.SetName(entry["name"])
        return array

    def _image(self, description: Description) -> Any:
        axes = description["axes"]
        flat = 3 - len(axes)
        # Contours of a flat vtkImageData forget which cells are ghosts, and count them twice. Its subclass's do not.
        image = vtkUniformGrid() if flat else vtkImageData()
        image.SetOrigin([axis["origin"] for axis in axes] + [0] * flat)
        image.SetSpacing([axis["spacing"] for axis in axes] + [1] * flat)
        self.whole_extent = [end for axis in axes for end in (0, axis["cells"])] + [0, 0] * flat
        owns_cells = all(axis["count"] for axis in axes)
        if owns_cells:
            image.SetExtent([end for axis in axes for end in (axis["lower"], axis["upper"])] + [0, 0] * flat)
            own = [end for axis in axes for end in (axis["start"], axis["start"] + axis["count"])] + [0, 0] * flat
            image.GenerateGhostArray(own, True)
        for entry in description["arrays"]:
            image.GetCellData().AddArray(self._array(entry, image.GetNumberOfCells() if owns_cells else 0))
        return image

    def _unstructured(self, description: Description) -> Any:
        """As in the frames: a vertex for each particle, a line for each two points, or triangles."""
        grid, cells, count = vtkUnstructuredGrid(), vtkCellArray(), description["points"]
        cell_type, corners = CELLS[description["kind"]]
        cell_count = description["triangles"] if cell_type == VTK_TRIANGLE else count // corners
        grid.SetPoints(vtkPoints())
        for entry in description["arrays"]:
            if entry["name"] == "position":
                grid.GetPoints().SetData(self._array(entry, count))
            elif entry["on_points"]:
                grid.GetPointData().AddArray(self._array(entry, count))
            else:
                grid.GetCellData().AddArray(self._array(entry, cell_count))
        if cell_type == VTK_TRIANGLE:
            cells.SetData(corners, self._borrow(description["corners"], "int32", corners * cell_count))
        else:
            cells.SetData(corners, numpy_to_vtk(np.arange(count, dtype=np.int64), deep=True))
        grid.SetCells(cell_type, cells)
        return grid
