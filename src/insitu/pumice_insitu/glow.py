"""Hot gas glows as a black body: its hue follows Planck's law, and its brightness Stefan and Boltzmann's."""

from __future__ import annotations

import numpy as np

from .light import Array

DIMMEST = 798.0  # K; Draper's point, from which things glow
LEAST_HOT = 1200.0  # K; a cooler fire is drawn dull, and not at full brightness
WAVELENGTHS = np.array([610e-9, 550e-9, 465e-9])  # of red, green and blue
SECOND_CONSTANT = 1.438777e-2  # of radiation, m K
DAYLIGHT = 6500.0  # K; white
EXPOSURE = 14.0


def radiance(temperature: Array) -> Array:
    return 1 / np.expm1(SECOND_CONSTANT / (WAVELENGTHS * np.asarray(temperature)[..., None]))


def hue(temperature: Array) -> Array:
    """Linear red, green and blue, of which the greatest is 1."""
    colour = radiance(temperature) / radiance(DAYLIGHT)
    return colour / colour.max(axis=-1, keepdims=True)


def level_of(temperature: Array, hot: float) -> Array:
    """From 0 where it starts to glow, to 1 at the temperature that is drawn brightest."""
    return np.clip((temperature - DIMMEST) / (hot - DIMMEST), 0, 1)


def colour_of(level: Array, hot: float) -> Array:
    """Linear. Like a camera's, the red is saturated first, so the hottest gas looks yellow."""
    temperature = DIMMEST + np.asarray(level) * (hot - DIMMEST)
    brightness = (temperature**4 - DIMMEST**4) / (hot**4 - DIMMEST**4)
    return -np.expm1(-EXPOSURE * brightness[..., None] * hue(temperature))
