"""Where the built-in picture's camera stands, so that it sees what it should and little more."""

from __future__ import annotations

import math

import numpy as np

from .light import Array
from .settings import Settings

SLOPE = math.tan(math.radians(14))  # of the picture's upper edge, before any zoom
BOX_FILL, SUBJECT_FILL = 0.95, 0.88  # how much of the picture they take


def direction(azimuth: float, elevation: float) -> Array:
    a, e = math.radians(azimuth), math.radians(elevation)
    return np.array([math.cos(a) * math.cos(e), math.sin(a) * math.cos(e), math.sin(e)])


def corners_of(box: Array) -> Array:
    return np.array([box[corner, (0, 1, 2)] for corner in np.ndindex(2, 2, 2)])


class Camera:
    """Frames the points of the subject, or without one looks at the box's centre and frames its corners.

    It stands at `position` and looks at `focus`, along -`back`. `pixel` is the width of one at the focus.
    """

    def __init__(self, settings: Settings, box: Array, subject: Array | None = None) -> None:
        self.back = direction(settings.azimuth, settings.elevation)
        self.right = direction(settings.azimuth + 90, 0)
        self.up = np.cross(self.back, self.right)
        slope = SLOPE * (BOX_FILL if subject is None else SUBJECT_FILL)
        sides = [(self.right, slope * settings.width / settings.height), (self.up, slope)]
        points = corners_of(box) if subject is None else subject
        self.focus = box.mean(axis=0) if subject is None else self._middle_of(subject, sides)
        offsets = points - self.focus
        distance = max((offsets @ self.back + np.abs(offsets @ axis) / edge).max() for axis, edge in sides)
        distance = max(distance, 2 * (offsets @ self.back).max())  # what points at the camera would touch it
        self.focus[2] += (settings.aim - 0.5) * np.ptp(box[:, 2])
        self.position = self.focus + distance * self.back
        self.view_angle = 2 * math.degrees(math.atan(SLOPE / settings.zoom))
        self.pixel = float(2 * distance * SLOPE / settings.zoom / settings.height)

    def _middle_of(self, points: Array, sides: list[tuple[Array, float]]) -> Array:
        """From where the points reach equally far to both sides. A side is an axis and its edge's slope."""
        depth = points @ self.back
        middle = self.back * (depth.min() + depth.max()) / 2
        for axis, slope in sides:
            middle += axis * ((points @ axis + slope * depth).max() + (points @ axis - slope * depth).min()) / 2
        return middle
