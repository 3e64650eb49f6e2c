"""The parameters of the built-in picture."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import pumice_insitu

from .failure import UsageError
from .glow import DIMMEST


@dataclass
class Settings:
    field: str = ""  # by default smoke, or while there has been none, the liquid or the speed
    low: float = math.nan  # the field's values for clear and for dense; by default the extremes so far
    high: float = math.nan
    opacity: float = 30.0  # the optical depth of dense smoke across the domain's longest side
    tint: str = ""  # of the smoke: one of TINTS; by default white, or soot where there is fire
    hot: float = math.nan  # the temperature that glows brightest; by default a fire's highest so far, and 0 for no glow
    chips: float = 1.0  # debris is drawn so many times its size
    azimuth: float = -60.0  # of the camera, in degrees from the x axis
    elevation: float = 22.0
    zoom: float = 1.0
    aim: float = 0.5  # the height that the camera looks at, as a share of the domain's
    width: int = 1280
    height: int = 720
    sharp: bool = False  # a ray through the smoke for every pixel, however coarse the grid


RANGES = {
    "opacity": (0, 1e4),
    "elevation": (-89, 89),
    "zoom": (0.01, 100),
    "width": (16, 8192),
    "height": (16, 8192),
    "chips": (0, 100),
}
# Linear albedos.
TINTS = {"white": [1.0, 1.0, 1.0], "dust": [0.95, 0.76, 0.55], "soot": [0.2, 0.18, 0.17], "water": [0.1, 0.45, 0.8]}
DEFAULTS = asdict(Settings())


def settings_from(given: Mapping[str, Any], prefix: str = "") -> Settings:
    """`prefix` goes before a name in a message."""
    settings = Settings()
    for name, raw in given.items():
        if name not in DEFAULTS:
            raise UsageError(f"the built-in picture has no {prefix}{name}; it has {', '.join(DEFAULTS)}")
        value = pumice_insitu.as_kind_of(DEFAULTS[name], raw, prefix + name)
        least, most = RANGES.get(name, (-1e30, 1e30))
        if not isinstance(value, str) and not least <= value <= most:
            raise UsageError(f"{prefix}{name} must be from {least:g} to {most:g}, not {value:g}")
        setattr(settings, name, value)
    if settings.tint not in ("", *TINTS):
        raise UsageError(f"{prefix}tint must be one of {', '.join(TINTS)}, not {settings.tint}")
    if settings.hot != 0 and settings.hot <= DIMMEST:
        raise UsageError(f"{prefix}hot must be over {DIMMEST:g} K, where things start to glow, or 0")
    if settings.low >= settings.high:
        raise UsageError(f"{prefix}low must be less than {prefix}high")
    return settings


def read_settings() -> Settings:
    """From the running deck."""
    names = pumice_insitu.parameter_names()
    return settings_from({name: pumice_insitu.parameter(name, DEFAULTS.get(name, "")) for name in names}, "parameters.")
