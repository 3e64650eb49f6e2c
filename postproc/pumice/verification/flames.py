"""Thin premixed flames with an exact solution."""

from __future__ import annotations

import math

import numpy as np

from ..frames import Array
from ..run import Run
from .page import Row, Section
from .runner import Runner

SPEED, RATIO = 0.5, 6  # as in the plane's and the sphere's decks


def late_slope(run: Run, values: Array) -> float:
    """Over the second half of the run."""
    time = run.diagnostics["time"]
    late = time >= time[-1] / 2
    return float(np.polyfit(time[late], values[late], 1)[0])


def mean_area(run: Run) -> float:
    """Over the second half of the run, since the plume above a flame makes it sway."""
    seen = run.diagnostics
    return float(np.average(seen["flame_area"], weights=seen["dt"] * (seen["time"] >= seen["time"][-1] / 2)))


def radius(sphere: Run) -> Array:
    found: Array = np.cbrt(6 * sphere.diagnostics["volume"] / math.pi)
    return found


def outflow(sphere: Run) -> float:
    """u r² / R² at the probe, which is the jump in velocity at the front."""
    return float(sphere.diagnostics["ahead"][-1] * (0.55 / radius(sphere)[-1]) ** 2)


def premixed_flames(runner: Runner) -> Section:
    plane = runner.run("planar_flame")
    spheres = [runner.run("spherical_flame", f"constants.n={n}") for n in (32, 64)]
    slot = runner.run("slot_flame", "constants.n=32")
    seen, sphere = plane.diagnostics, spheres[-1]
    speeds = [late_slope(run, radius(run)) for run in spheres]
    front, jump = RATIO * SPEED, (RATIO - 1) * SPEED
    rows = [
        Row("plane: speed of the front", plane, late_slope(plane, seen["front"]), front, 0.001),
        Row("plane: jump in velocity", plane, seen["ahead"][-1] - seen["behind"][-1], jump, 0.001),
        Row("sphere: speed of the front", sphere, speeds[1], front, 0.06),
        Row("sphere: the same, extrapolated", sphere, 2 * speeds[1] - speeds[0], front, 0.01),
        Row("sphere: jump in velocity", sphere, outflow(sphere), jump, 0.02),
        Row("sphere: fastest gas inside", sphere, sphere.diagnostics["behind"][-1], 0, 0.02 * jump, "absolute"),
        Row("slot: mean area", slot, mean_area(slot), 1.2 / 0.4, 0.05),
    ]
    text = """`planar_flame.yaml` and `spherical_flame.yaml` have a [thin flame](premixed.md) with the speed S = 0.5 and
        the expansion ratio E = 6. Their products are at rest, so the front should move at ES, and the gas just ahead of
        it at (E − 1)S. `slot_flame.yaml` stays on its burner, so its area should be the flow over its speed.
        A curved front's error is first order, which the extrapolation from two grids assumes. The sphere ends 27 cells
        in radius."""
    return Section("Premixed flames", text, rows)
