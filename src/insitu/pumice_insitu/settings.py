"""The parameters of the built-in picture."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields

import pumice_insitu

from .failure import UsageError


@dataclass
class Settings:
    field: str = ""  # by default smoke, or the speed while there has been none
    low: float = math.nan  # the field's values for clear and for dense; by default the extremes so far
    high: float = math.nan
    opacity: float = 30.0  # the optical depth of dense smoke across the domain's longest side
    azimuth: float = -60.0  # of the camera, in degrees from the x axis
    elevation: float = 22.0
    zoom: float = 1.0
    aim: float = 0.5  # the height that the camera looks at, as a share of the domain's
    width: int = 1280
    height: int = 720
    sharp: bool = False  # a ray through the smoke for every pixel, however coarse the grid


RANGES = {"opacity": (0, 1e4), "elevation": (-89, 89), "zoom": (0.01, 100), "width": (16, 8192), "height": (16, 8192)}


def read_settings() -> Settings:
    settings, known = Settings(), [entry.name for entry in fields(Settings)]
    for name in pumice_insitu.parameter_names():
        if name not in known:
            raise UsageError(f"the built-in picture has no parameters.{name}; it has {', '.join(known)}")
        value = pumice_insitu.parameter(name, getattr(settings, name))
        if name in RANGES and not RANGES[name][0] <= value <= RANGES[name][1]:
            raise UsageError(
                f"parameters.{name} must be from {RANGES[name][0]:g} to {RANGES[name][1]:g}, not {value:g}"
            )
        setattr(settings, name, value)
    if settings.low >= settings.high:
        raise UsageError("parameters.low must be less than parameters.high")
    return settings
