"""Curves with one line for each case: over time, over wavenumber and along lines."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..analysis import Spectrum, energy_spectrum, particle_noise
from ..footage import spread
from ..frames import Array
from .cases import Case, Subject
from .style import GUIDE, MARKERS, Plot, case_style, column_label, finish, line_style, new_axes, with_unit

MOST_TIMES = 5  # of one run in one plot
MOST_NOISE_FRAMES = 21
SPECTRUM_DECADES = 12  # below that lies the rounding of single precision

TOTALS = {
    "kinetic_energy": "Kinetic energy on the grid.",
    "enstrophy": "Enstrophy: half the integral of the squared vorticity.",
    "smoke_mass": "The integral of smoke over the gas.",
    "liquid_volume": "The volume below the liquid's surface.",
    "max_speed": "The largest speed of the fluid.",
    "rigid_energy": "Kinetic and potential energy of the dynamic bodies.",
    "contacts": "Contacts of the bodies.",
    "penetration": "The deepest penetration of the bodies.",
}


def drawable(values: Array) -> Array:
    """A run that blew up leaves numbers that would overflow an axis."""
    return np.where(abs(values) < 1e100, values, np.nan)


def history(subject: Subject, name: str, *, logarithmic: bool = False) -> Any:
    """None if there is nothing to draw. Members that failed are drawn, but do not set the scale."""
    axes = new_axes("time (s)", column_label(subject, name))
    scaled: list[Array] = []
    for case in subject.cases:
        values = drawable(case.diagnostics.get(name, np.array([])))
        if not np.isfinite(values).any():
            continue
        if logarithmic:
            values[case.diagnostics["step"] == 0] = np.nan  # the exact start would stretch the axis down to rounding
        (line,) = axes.plot(case.diagnostics["time"], values, **case_style(subject, case))
        line.set_marker("o" if np.isfinite(values).sum() == 1 else "")
        if case.status != "failed" or not subject.comparable or not subject.study:
            scaled.append(values[np.isfinite(values)])
    shown = np.concatenate([[], *scaled])
    if not shown.size:
        return None
    blew_up = not subject.study and subject.cases[0].status == "failed" and 0 < 1e4 * shown.min() < shown.max()
    if (logarithmic or blew_up) and shown.min() > 0:
        axes.set_yscale("log")
    axes.dataLim.intervaly = shown.min(), shown.max()
    axes.margins(x=0)
    return axes


def totals(subject: Subject) -> Iterator[Plot]:
    for name, caption in TOTALS.items():
        probed = name in subject.probe_names(lines=False)
        if not probed and any(np.any(case.diagnostics.get(name, 0)) for case in subject.cases):
            axes = history(subject, name)
            if axes:
                yield finish(axes, name, caption)
    for name in subject.error_names():
        if axes := history(subject, name, logarithmic=True):
            yield finish(axes, f"{name}_over_time", f"{name} against the exact solution, from the first step.")


def describe_probe(subject: Subject, name: str) -> str:
    probe = next(case.probes[name] for case in subject.cases if name in case.probes)
    words = f"{name}: {probe['value']}"
    if "body" in probe:
        words += f", {probe.get('reduce', 'mean')} over {probe['body']}"
    elif "reduce" in probe:
        words += f", {probe['reduce']} over the fluid"
    elif "at" in probe:
        words += f" at ({', '.join(probe['at'])})"
    else:
        words += f" from ({', '.join(probe['line']['from'])}) to ({', '.join(probe['line']['to'])})"
    words += f" where {probe['where']}" if "where" in probe else ""
    return words + (f", averaged since t = {probe['average']['from']}" if "average" in probe else "")


def probes(subject: Subject) -> Iterator[Plot]:
    for name in subject.probe_names(lines=False):
        if axes := history(subject, name):
            yield finish(axes, f"probe_{name}", f"{describe_probe(subject, name)}.")


def has_whole_fields(case: Case, *names: str) -> bool:
    grid = case.run.grid() if case.has_frames("grid") else None
    return grid is not None and grid.stride == 1 and all(name in grid for name in names)


def noise(subject: Subject) -> Iterator[Plot]:
    axes = new_axes("time (s)", "particle noise (m/s)")
    for case in subject.comparable:
        if (
            case.has_frames("particles")
            and "liquid" not in case.run.deck
            and has_whole_fields(case, "velocity", "solid")
        ):
            times = case.run.times
            times = times[spread(len(times), MOST_NOISE_FRAMES)]
            values = np.array([particle_noise(case.run, time=time) for time in times])
            marker = MARKERS[case.number % len(MARKERS)]
            axes.plot(times, drawable(values), marker=marker, markersize=3, **case_style(subject, case))
    if axes.lines:
        yield finish(
            axes,
            "particle_noise",
            "Particle noise: the root mean square of a particle's velocity less the grid's at its place, "
            "away from walls and solids.",
        )


def style_at(subject: Subject, case: Case, time: float, number: int, count: int) -> dict[str, Any]:
    """A study has a line for each member, and a lone run one for each of `count` times."""
    return case_style(subject, case) if subject.study else {"label": f"$t$ = {time:.4g} s", **line_style(number, count)}


def when(subject: Subject, times: list[float]) -> str:
    if not subject.study:
        return ""
    if np.ptp(times) <= 1e-9 * max(times):
        return f" at t = {times[0]:.6g} s"
    return f" at each member's end, from t = {min(times):.6g} to {max(times):.6g} s"


def draw_spectrum(axes: Any, spectrum: Spectrum, style: dict[str, Any]) -> float:
    """Returns the largest energy that it drew."""
    shown = (spectrum.wavenumber > 0) & (spectrum.wavenumber <= spectrum.highest_wavenumber * (1 + 1e-9))
    energy = drawable(spectrum.energy[shown])
    if not (energy > 10.0**-SPECTRUM_DECADES * spectrum.energy.sum()).any():
        return 0
    axes.plot(spectrum.wavenumber[shown], energy, marker="o", markersize=2, markevery=slice(8), **style)
    return float(np.nanmax(energy))


def spectra(subject: Subject) -> Iterator[Plot]:
    cases = [case for case in subject.comparable if has_whole_fields(case, "velocity")]
    unit = "J/m" if any(case.dimensions == 2 for case in cases) else "J"
    axes = new_axes("wavenumber $k$ (rad/m)", with_unit("kinetic energy in shell", unit), xscale="log", yscale="log")
    drawn, peak = [], 0.0
    for case in cases:
        times = case.run.times
        times = times[-1:] if subject.study else times[spread(len(times), MOST_TIMES)]
        for number, time in enumerate(times):
            drawn.append(spectrum := energy_spectrum(case.run, time=time))
            peak = max(peak, draw_spectrum(axes, spectrum, style_at(subject, case, time, number, len(times))))
    if not peak:
        return
    axes.set_ylim(max(axes.get_ylim()[0], peak * 10.0**-SPECTRUM_DECADES), peak * 5)
    caption = (
        f"Energy spectra{when(subject, [spectrum.time for spectrum in drawn])}. The shells sum to the kinetic energy; "
        "the mean flow and the corners of the lattice are not drawn."
    )
    if windowed := sorted({axis for spectrum in drawn for axis in spectrum.windowed}):
        caption += f" A Hann window was applied along {', '.join(windowed)}, where the domain is not periodic."
        axes.text(0.03, 0.04, f"Hann window in {', '.join(windowed)}", transform=axes.transAxes, size=8, color=GUIDE)
    yield finish(axes, "spectra", caption)


def abscissa(profiles: list[dict[str, Array]]) -> str:
    """A line along an axis is drawn against that coordinate."""
    varying = {axis for profile in profiles for axis in "xyz" if np.ptp(profile[axis]) > 0}
    return varying.pop() if len(varying) == 1 else "distance"


def lines(subject: Subject) -> Iterator[Plot]:
    for name in subject.probe_names(lines=True):
        found = []
        for case in subject.comparable:
            if "line" in case.probes.get(name, {}) and (case.folder / "lines").is_dir():
                profiles = case.run.line_profiles(name)
                picks = [len(profiles) - 1] if subject.study else spread(len(profiles), MOST_TIMES)
                found += [(case, profiles[pick]) for pick in picks if np.isfinite(profiles[pick]["value"]).any()]
        if not found:
            continue
        along = abscissa([profile for _, profile in found])
        axes = new_axes("distance (m)" if along == "distance" else f"${along}$ (m)", column_label(subject, name))
        for number, (case, profile) in enumerate(found):
            style = style_at(subject, case, profile["time"][0], number, len(found))
            axes.plot(profile[along], drawable(profile["value"]), **style)
        axes.margins(x=0)
        times = [profile["time"][0] for _, profile in found]
        yield finish(axes, f"line_{name}", f"{describe_probe(subject, name)}{when(subject, times)}.")
