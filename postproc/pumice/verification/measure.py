"""The published quantities that are not a probe's last value."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..frames import Array


def upward_crossings(x: Array, values: Array) -> Array:
    """Where the values pass from negative to not, by linear interpolation."""
    below = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    crossings: Array = x[below] - values[below] * np.diff(x)[below] / np.diff(values)[below]
    return crossings


def period(time: Array, values: Array) -> float:
    """From a line through the times at which they cross zero, either way."""
    crossings = np.sort(np.append(upward_crossings(time, values), upward_crossings(time, -values)))
    return float(2 * np.polyfit(np.arange(len(crossings)), crossings, 1)[0])


def decay_rate(time: Array, values: Array) -> float:
    """Of an oscillation about zero, from the peaks of its whole half periods."""
    halves = np.split(np.arange(len(values)), np.flatnonzero(values[:-1] * values[1:] < 0) + 1)[1:-1]
    peaks = [half[np.abs(values[half]).argmax()] for half in halves]
    return float(-np.polyfit(time[peaks], np.log(np.abs(values[peaks])), 1)[0])


def bubble_length(wake: dict[str, Array]) -> float:
    """From a line probe of u that starts on the body. NaN if the flow does not turn back."""
    ends = upward_crossings(wake["distance"], wake["value"])
    return float(ends[-1]) if ends.size else np.nan


@dataclass(frozen=True)
class Cycle:
    """One period of shedding, from a rise of the lift through zero to the next."""

    start: float
    period: float
    drag: float  # the largest
    lift: float  # the largest
    pressure_drop: float  # half a period after the largest lift


def cycles(diagnostics: dict[str, Array]) -> list[Cycle]:
    time, drag, lift = (diagnostics[name] for name in ("time", "drag", "lift"))
    drop = diagnostics["front_pressure"] - diagnostics["back_pressure"]
    rises = upward_crossings(time, lift)
    found = []
    for start, end in zip(rises, rises[1:]):
        steps = np.flatnonzero((time >= start) & (time <= end))
        peak, period = steps[lift[steps].argmax()], end - start
        found.append(
            Cycle(start, period, drag[steps].max(), lift[peak], np.interp(time[peak] + period / 2, time, drop))
        )
    return found


def energy_decay(diagnostics: dict[str, Array]) -> tuple[Array, Array, Array]:
    """Time, mean energy and -dE/dt in the Taylor-Green cube. Enstrophy would miss what the scheme itself dissipates."""
    time, energy = diagnostics["time"], diagnostics["kinetic_energy"] / (2 * np.pi) ** 3
    return time, energy, -np.gradient(energy, time, edge_order=2)
