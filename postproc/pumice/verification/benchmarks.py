"""Flows with a published solution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..report.style import finish, line_style, new_axes
from . import published
from .measure import bubble_length, cycles, energy_decay
from .page import Row, Section
from .runner import RunFailed, Runner


def mark(axes: Any, points: dict[Any, float], label: str | None) -> None:
    axes.plot(list(points), list(points.values()), "o", color="black", fillstyle="none", label=label)


def cavity(runner: Runner) -> Section:
    study = runner.converge("cavity", "--cells", "32,64,128")
    run = study.members[-1].run
    labels = {"u_min": "u at (0.5, 0.1719)", "v_max": "v at (0.1563, 0.5)", "v_min": "v at (0.9063, 0.5)"}
    rows = [
        Row(labels[name] + remark, run, study.table[prefix + name][-1], value, tolerance)
        for prefix, remark, tolerance in (("", "", 0.025), ("extrapolated_", ", extrapolated", 0.01))
        for name, value in published.CAVITY.items()
    ]
    axes = new_axes("$y$ or $x$", "velocity")
    for number, (probe, label) in enumerate({"u_profile": "$u(0.5, y)$", "v_profile": "$v(x, 0.5)$"}.items()):
        profile = run.line(probe)
        axes.plot(profile["distance"], profile["value"], label=label, **line_style(number, 2))
    mark(axes, published.CAVITY_U, "Botella and Peyret")
    mark(axes, published.CAVITY_V, None)
    text = f"""`cavity.yaml` is at Re 1000. The reference is the spectral solution of Botella and Peyret, Comput. Fluids
        27 (1998) 421. The coarsest level does not resolve the boundary layers, so the observed order is only
        {study.table["order_u_min"][-1]:.2g}, and the extrapolation overshoots."""
    return Section("Lid-driven cavity", text, rows, [finish(axes, "cavity", "Velocities on the middle lines")])


def heated_cavity(runner: Runner) -> Section:
    study = runner.converge("heated_cavity", "--cells", "24,48,96")
    run, right = study.members[-1].run, published.HEATED_CAVITY[1e5]
    rows = [
        Row("mean Nusselt number", run, study.table["nusselt"][-1], right["nusselt"], 0.01),
        Row("the same, extrapolated", run, study.table["extrapolated_nusselt"][-1], right["nusselt"], 0.003),
        Row("largest u on x = 0.5", run, run.line("u_profile")["value"].max(), right["u_max"], 0.01),
        Row("largest v on y = 0.5", run, run.line("v_profile")["value"].max(), right["v_max"], 0.01),
    ]
    text = """`heated_cavity.yaml` tests buoyancy, diffusion and wall temperatures, at Ra 10⁵ and Pr 0.71. The reference
        is de Vahl Davis, Int. J. Numer. Meth. Fluids 3 (1983) 249. Speeds are in units of the diffusivity over the
        side."""
    return Section("Heated cavity", text, rows)


def cylinder(runner: Runner) -> Section:
    study = runner.converge("cylinder", "--cells", "220,440")
    run, table, right = study.members[-1].run, study.table, published.CYLINDER
    coarse, fine = abs(table["drag"] - right["drag"])
    drop = table["front_pressure"][-1] - table["back_pressure"][-1]
    rows = [
        Row("drag coefficient", run, table["drag"][-1], right["drag"], 0.01),
        Row("order of its error", run, math.log2(coarse / fine), 2, 0.5, "at least"),
        Row("lift coefficient", run, table["lift"][-1], right["lift"], 0.05),
        Row("length of the bubble (m)", run, bubble_length(run.line("wake")), right["bubble"], 0.02),
        Row("pressure, front less back (Pa)", run, drop, right["pressure_drop"], 0.05),
    ]
    text = """`cylinder.yaml` is case 2D-1 of Schäfer and Turek, Notes Numer. Fluid Mech. 52 (1996) 547, at Re 20, with
        20 cells across the cylinder. The references are the FeatFlow benchmark's later values; the bubble's is the
        middle of the paper's interval. A probe on a body's surface takes the pressure of the nearest cells of gas, so
        it is only first order."""
    return Section("Steady flow past a cylinder", text, rows)


def cylinder_shedding(runner: Runner) -> Section:
    run = runner.run("cylinder_shedding")
    seen, right = run.diagnostics, published.SHEDDING
    periods = cycles(seen)
    if len(periods) < 2:
        raise RunFailed(f"the cylinder in {run.folder} shed no vortices")
    before, last = periods[-2:]
    rows = [
        Row("Strouhal number", run, 0.1 / last.period, right["strouhal"], 0.02),
        Row("largest drag coefficient", run, last.drag, right["drag"], 0.02),
        Row("largest lift coefficient", run, last.lift, right["lift"], 0.1),
        Row("its change in the last period", run, last.lift - before.lift, 0, 0.002, "absolute"),
        Row("pressure, front less back (Pa)", run, last.pressure_drop, right["pressure_drop"], 0.05),
    ]
    axes = new_axes("time (s)", "coefficient", ylim=(-1.5, 4))
    for number, name in enumerate(("drag", "lift")):
        axes.plot(seen["time"][1:], seen[name][1:], label=name, **line_style(number, 1) | {"linestyle": "-"})
    axes.hlines([right["drag"], right["lift"]], 0, seen["time"][-1], "black", ":", "published peaks", linewidth=0.8)
    text = """`cylinder_shedding.yaml` is their case 2D-2, at Re 100, on the same grid and again with FeatFlow's values.
        The figures are of the last whole period, and the pressure is taken half a period after the largest lift. The
        boundary layer is about two cells thick, which the lift feels most."""
    return Section("Vortex shedding", text, rows, [finish(axes, "cylinder_shedding", "Drag and lift over time")])


def transition(runner: Runner) -> Section:
    run = runner.run("taylor_green_1600")
    time, energy, dissipation = energy_decay(run.diagnostics)
    peak = published.TRANSITION_PEAK
    rows = [
        Row(f"energy lost by t = {when}", run, 0.125 - np.interp(when, time, energy), 0.125 - right, 0.1)
        for when, right in published.TRANSITION_ENERGY.items()
    ]
    rows += [
        Row("largest dissipation", run, dissipation.max(), peak["dissipation"], 0.1),
        Row("its time", run, time[dissipation.argmax()], peak["time"], 0.1),
    ]
    axes = new_axes("time", r"dissipation, $-\mathrm{d}E/\mathrm{d}t$")
    axes.plot(time, dissipation, label="pumice, $128^3$", **line_style(0, 1))
    mark(axes, {**published.TRANSITION_DISSIPATION, peak["time"]: peak["dissipation"]}, "spectral, $512^3$")
    text = """In `taylor_green_1600.yaml` a vortex breaks down into turbulence. The reference is the 512³ spectral
        solution of Wang and others, Int. J. Numer. Meth. Fluids 72 (2013) 811. Our grid does not resolve the smallest
        eddies, and there is no model of them. E is the mean of u²/2, and starts at 1/8. The dissipation is −dE/dt, so
        it includes any that is numerical."""
    plot = finish(axes, "taylor_green_1600", "The dissipation over time")
    return Section("Taylor-Green vortex at Re 1600", text, rows, [plot])


def settling_sphere(runner: Runner) -> Section:
    axes, rows = new_axes("time (s)", "speed of fall (m/s)"), []
    for number, (reynolds, (density, viscosity)) in enumerate(published.OILS.items()):
        run = runner.run("settling_sphere", f"constants.oil={density}", f"constants.viscosity={viscosity}")
        time, fall, measured = run.diagnostics["time"], run.diagnostics["fall"], published.SETTLING[reynolds]
        _, early, *_, late = measured
        for when, tolerance in ((early, 0.1), (late, 0.05)):
            quantity = f"Re {reynolds}: speed at {when:.2f} s (m/s)"
            rows.append(Row(quantity, run, np.interp(when, time, fall), measured[when], tolerance))
        axes.plot(time, fall, label=f"Re {reynolds}", **line_style(number, len(published.OILS)))
        mark(axes, measured, "measured" if number == len(published.OILS) - 1 else None)
    text = """`settling_sphere.yaml` tests [two-way coupling](coupling.md) with 9 cells across the sphere. The reference
        is the experiment of ten Cate and others, Phys. Fluids 14 (2002) 4012, whose points scatter by about 0.002 m/s.
        The runs end before the sphere nears the floor, where the oil in the gap is not resolved."""
    return Section("A settling sphere", text, rows, [finish(axes, "settling_sphere", "The sphere's speed over time")])
