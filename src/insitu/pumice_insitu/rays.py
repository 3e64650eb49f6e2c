"""Casts fewer rays through the smoke than ParaView would. Without a GPU they are most of a picture's cost.

ParaView's own mapper has no such settings, so ours takes its place as each render starts. ParaView still orders and
joins the ranks' parts.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkRenderingVolumeOpenGL2 import vtkOpenGLGPUVolumeRayCastMapper

WIDE_CELL = 7  # pixels; from there a ray for every other pixel shows all that the grid has
UNSEEN = 1 / 500  # an optical depth


class Rays:
    def __init__(self, renderer: Any) -> None:
        self.mapper = vtkOpenGLGPUVolumeRayCastMapper()
        self.mapper.AutoAdjustSampleDistancesOff()
        self.mapper.UseJitteringOn()
        self.has_smoke = False
        renderer.AddObserver("StartEvent", self._take_over)

    def _take_over(self, renderer: Any, _event: str) -> None:
        for volume in renderer.GetVolumes() if self.has_smoke else []:
            volume.SetMapper(self.mapper)

    def load(self, image: Any, opacity: float, pixel: float) -> None:
        """Keeps the box of `image` in which there is smoke to see. `pixel` is the width of one at that distance."""
        self.has_smoke = min(image.GetDimensions()) > 1
        if not self.has_smoke:
            return
        brightness, density = (
            vtk_to_numpy(image.GetPointData().GetArray(name)).reshape(image.GetDimensions()[::-1])
            for name in ("brightness", "density")
        )
        seen = density * opacity > UNSEEN
        spans = [np.flatnonzero(seen.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
        box = tuple(slice(max(span[0] - 1, 0), span[-1] + 2) if span.size else slice(0, 2) for span in spans)
        values = np.stack([brightness[box], density[box]], axis=-1)
        part, spacing = vtkImageData(), np.array(image.GetSpacing())
        part.SetOrigin(image.GetBounds()[::2] + spacing * [side.start for side in box[::-1]])
        part.SetSpacing(spacing)
        part.SetDimensions(values.shape[2::-1])
        part.GetPointData().SetScalars(numpy_to_vtk(values.reshape(-1, 2), deep=True))
        self.mapper.SetInputData(part)
        self.mapper.SetSampleDistance(spacing.mean() / 2)
        self.mapper.SetImageSampleDistance(2 if spacing.min() >= WIDE_CELL * pixel else 1)
