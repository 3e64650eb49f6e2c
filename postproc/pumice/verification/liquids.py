"""Liquids: two oscillations with an exact period, and two measured dam breaks."""

from __future__ import annotations

import math

import numpy as np

from ..frames import Array
from ..report.style import finish, line_style, new_axes
from ..run import Run
from . import published
from .benchmarks import mark
from .measure import decay_rate, period
from .page import Row, Section
from .runner import Runner

G = 9.81
WAVE_FREQUENCY = math.sqrt(G * math.pi * math.tanh(math.pi / 2))  # with the decks' own constants
DROP_PERIOD, DROP_PRESSURE = 2 * math.pi * math.sqrt(1000 * 0.001**3 / (8 * 0.073)), 2 * 0.073 / 0.001
COLUMN_WIDTH = 0.05715
RELEASE = 0.175  # in units of T; Martin and Moyce's gate was not instant


def wave_decay(viscosity: float) -> float:
    """Lamb's rate, with the first correction for the boundary layer at the surface."""
    return 2 * viscosity * math.pi**2 * (1 - math.sqrt(viscosity * math.pi**2 / WAVE_FREQUENCY / 2))


def front(run: Run, when: Array) -> Array:
    """Z at the experiment's T."""
    seen = run.diagnostics
    found: Array = np.interp(when, seen["time"] * math.sqrt(2 * G / COLUMN_WIDTH) + RELEASE, seen["front"])
    return found


def standing_wave(runner: Runner) -> Section:
    free, damped = runner.run("standing_wave"), runner.run("standing_wave", "liquid.kinematic_viscosity=0.005")
    (time, mode), viscous = (free.diagnostics[name] for name in ("time", "mode")), damped.diagnostics
    rows = [
        Row("period (s)", free, period(time, mode), 2 * math.pi / WAVE_FREQUENCY, 0.002),
        Row("last amplitude", free, np.abs(mode[time > time[-1] - 0.6]).max(), mode[0], 0.02),
        Row("viscous decay (1/s)", damped, decay_rate(viscous["time"], viscous["mode"]), wave_decay(0.005), 0.05),
    ]
    text = """`standing_wave.yaml` sloshes a [liquid](liquids.md) with an amplitude of 1.3 cells. With the viscosity ν =
        0.005 it should decay at 2νk² (1 − k √(ν / 2ω)): Lamb, Hydrodynamics (1932), section 349."""
    return Section("A standing wave", text, rows)


def oscillating_drop(runner: Runner) -> Section:
    runs = [runner.run("oscillating_drop", f"constants.n={n}") for n in (16, 32)]
    rows = []
    for run in runs:
        seen = run.diagnostics
        rows.append(Row("period (s)", run, period(seen["time"], seen["mode"]), DROP_PERIOD, 0.02))
        rows.append(Row("mean pressure (Pa)", run, seen["centre"].mean(), DROP_PRESSURE, 0.01))
    text = """`oscillating_drop.yaml` is an eighth of a drop of water, 1 mm or 0.8 n cells in radius, stretched by 5%.
        The period is Rayleigh's, Proc. R. Soc. Lond. 29 (1879) 71, and the pressure Laplace's."""
    return Section("An oscillating drop", text, rows)


def collapsing_column(runner: Runner) -> Section:
    run, measured = runner.run("martin_moyce"), published.COLUMN_FRONT
    rows = [Row(f"front at T = {T}", run, float(front(run, np.array(T))), Z, 0.08) for T, Z in measured.items()]
    axes, when = new_axes(r"$T = t \sqrt{2 g / a}$", "front, $Z = x / a$"), np.linspace(0, max(measured), 200)
    axes.plot(when, front(run, when), label="pumice", **line_style(0, 1))
    mark(axes, measured, "measured")
    text = f"""`martin_moyce.yaml` is the experiment of Martin and Moyce, Phil. Trans. R. Soc. A 244 (1952) 312, with 32
        cells across the column. Their release took time, so our T is moved on by {RELEASE}, as in the dam break of the
        code Lethe. The floor's boundary layer is not resolved, so our front leads."""
    return Section("A collapsing column", text, rows, [finish(axes, "martin_moyce", "The front over time")])


def dam_and_box(runner: Runner) -> Section:
    run, rows = runner.run("kleefsman"), []
    axes, seen = new_axes("time (s)", "depth (m)"), run.diagnostics
    for number, (gauge, (x, depths)) in enumerate(published.GAUGES.items()):
        measured = dict(zip(published.GAUGE_TIMES, depths))
        windows = np.add.outer(published.GAUGE_TIMES, np.linspace(-0.25, 0.25, 101))
        error = math.sqrt(np.mean((np.interp(windows, seen["time"], seen[gauge]).mean(axis=1) - depths) ** 2))
        rows.append(Row(f"depth at x = {x}: r.m.s. error (m)", run, error, 0, 0.05, "absolute"))
        axes.plot(seen["time"], seen[gauge], label=f"x = {x} m", **line_style(number, len(published.GAUGES)))
        axes.plot(*zip(*measured.items()), "o", color=axes.lines[-1].get_color(), fillstyle="none")
    rows.append(Row("last volume (m³)", run, seen["liquid_volume"][-1], 1.228 * 0.5 * 0.55, 0.02))
    text = """`kleefsman.yaml` is half of MARIN's tank, in which water 0.55 m deep runs against a box: Kleefsman and
        others, J. Comput. Phys. 206 (2005) 363. Splashes are chaotic, so the rings and the errors are of the
        gauges' means over each half second. Our depth is the volume above a place, so it leaves out air that a gauge
        would count. The tolerance is two cells."""
    return Section("A dam break against a box", text, rows, [finish(axes, "kleefsman", "The depths over time")])
