"""Panels side by side on one colour scale: a run at several times, or a study's members at their ends."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ..footage import spread
from ..frames import Array, Grid
from .cases import Case, Subject
from .curves import drawable, when
from .style import WIDTH, Plot, literal, unit_of, with_unit

MOST_TIMES = 4
MOST_MEMBERS = 24
SOLID = "0.6"
SIGNED = ("vorticity", "pressure")


def moments(subject: Subject, view: str) -> list[tuple[Case, float]]:
    cases = [case for case in subject.comparable if case.has_frames(view)]
    if subject.study:
        return [(cases[pick], cases[pick].run.times[-1]) for pick in spread(len(cases), MOST_MEMBERS)]
    times = cases[0].run.times if cases else np.array([])
    return [(cases[0], times[pick]) for pick in spread(len(times), MOST_TIMES)]


def closing_words(subject: Subject, shown: list[tuple[Case, float]]) -> str:
    left_out = subject.study and len(subject.comparable) > len(shown)
    some = f", for {len(shown)} of {len(subject.comparable)} members" if left_out else ""
    return f"{when(subject, [time for _, time in shown])}{some}, on one colour scale."


def new_panels(subject: Subject, shown: list[tuple[Case, float]], aspect: float, upward: str) -> list[Any]:
    """As wide as a page. `aspect` is a panel's height over its width."""
    aspect = float(np.clip(aspect, 0.12, 4))
    rows = -(-len(shown) // (1 if aspect < 0.3 else 2 if aspect < 0.6 else 4 if aspect < 1.8 else 6))
    columns = -(-len(shown) // rows)
    width = min((2 * WIDTH - 1.3) / columns - 0.12, 2.8 / aspect)
    titles = [
        literal(case.label, max(12, int(16 * width))) if subject.study else f"$t$ = {time:.4g} s"
        for case, time in shown
    ]
    head = 0.12 + 0.15 * max(title.count("\n") + 1 for title in titles)
    size = (columns * (width + 0.12) + 1.3, rows * (width * aspect + head) + 0.5)
    figure = Figure(figsize=size, layout="compressed")
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(len(shown))]
    for number, (panel, title) in enumerate(zip(panels, titles)):
        lowest, leftmost = number + columns >= len(panels), number % columns == 0
        panel.set(xlabel="$x$ (m)" * lowest, ylabel=f"${upward}$ (m)" * leftmost, aspect="equal")
        panel.set_title(title, size=9, pad=4)
        panel.tick_params(direction="out", top=False, right=False, length=2, labelsize=8)
        panel.tick_params(labelbottom=lowest, labelleft=leftmost)
    return panels


def add_scale(panels: list[Any], drawn: Any, label: str, extend: str = "neither") -> None:
    bar = panels[0].figure.colorbar(drawn, ax=panels, label=label, pad=0.02, aspect=18, extend=extend)
    bar.ax.tick_params(direction="out", length=2, labelsize=8)
    bar.ax.yaxis.get_offset_text().set(size=8, ha="left", x=0)


def slope(values: Array, spacing: float, axis: int) -> Array:
    count = values.shape[axis]
    return np.gradient(values, spacing, axis=axis, edge_order=min(2, count - 1)) if count > 1 else np.zeros_like(values)


def planes_of(grid: Grid) -> dict[str, Array]:
    """NaN in cells that are mostly solid."""
    planes = {name: drawable(grid.middle_plane(name).astype(float)) for name in grid}
    solid, up = planes.pop("solid", 0), grid.dimensions - 1
    if (velocity := planes.pop("velocity", None)) is not None:
        turn = slope(velocity[..., up], grid.spacing[0], 1) - slope(velocity[..., 0], grid.spacing[up], 0)
        planes |= {"speed": np.linalg.norm(velocity, axis=-1), "vorticity": turn if up == 1 else -turn}
    fields = dict(sorted(planes.items(), key=lambda field: field[0] == "pressure"))
    return {name: np.where(solid > 0.5, np.nan, plane) for name, plane in fields.items() if plane.ndim == 2}


def extent_of(grid: Grid) -> tuple[float, float, float, float]:
    upper = grid.lower + grid.cells * grid.spacing
    return grid.lower[0], upper[0], grid.lower[-1], upper[-1]


def slice_plot(
    subject: Subject, shown: list[tuple[Case, float]], grids: list[Grid], name: str, planes: list[Array]
) -> Plot:
    values = np.concatenate([plane[np.isfinite(plane)] for plane in planes])
    signed = name in SIGNED or values.min() < -0.2 * abs(values.max())
    peak, usual = abs(values).max(), np.quantile(abs(values), 0.995)
    clipped = name in SIGNED and peak > 3 * usual > 0.01 * peak  # a singular corner would bleach all the rest
    reach = usual if clipped else peak
    scale = Normalize(-reach, reach) if signed else Normalize(values.min(), values.max())
    colours = colormaps["RdBu_r" if signed else "viridis"].with_extremes(bad=SOLID)
    extents = np.array([extent_of(grid) for grid in grids])
    box = extents[:, 0].min(), extents[:, 1].max(), extents[:, 2].min(), extents[:, 3].max()
    flat = grids[0].dimensions == 2
    panels = new_panels(subject, shown, (box[3] - box[2]) / (box[1] - box[0]), "y" if flat else "z")
    for panel, plane, extent in zip(panels, planes, extents):
        image = panel.imshow(plane, colours, scale, origin="lower", extent=tuple(extent), interpolation="none")
        panel.axis(box)
    label = "vorticity $\\omega_y$" if name == "vorticity" and not flat else literal(name)
    add_scale(panels, image, with_unit(label, unit_of(name)), extend="both" if clipped else "neither")
    depths = ", ".join(dict.fromkeys(f"{round(grid.y.mean(), 12):.4g}" for grid in grids))
    caption = name + ("" if flat else f" on the plane y = {depths} m") + closing_words(subject, shown)
    caption += f" A few cells are off the scale, up to {peak:.3g} in size." if clipped else ""
    grey = " Solids are grey." * any(bool(np.isnan(plane).any()) for plane in planes)
    return Plot(f"slice_{name}", caption + grey, panels[0].figure, wide=True)


def slices(subject: Subject) -> Iterator[Plot]:
    shown = moments(subject, "grid")
    grids = [case.run.grid(time=time) for case, time in shown]
    fields = [planes_of(grid) for grid in grids]
    for name in dict.fromkeys(name for planes in fields for name in planes):
        picks = [number for number, planes in enumerate(fields) if name in planes]
        planes = [fields[pick][name] for pick in picks]
        values = np.concatenate([plane[np.isfinite(plane)] for plane in planes])
        if values.size and np.ptp(values) > 0:
            yield slice_plot(subject, [shown[pick] for pick in picks], [grids[pick] for pick in picks], name, planes)


def bodies(subject: Subject) -> Iterator[Plot]:
    shown = [(case, time) for case, time in moments(subject, "bodies") if "rigid_energy" in case.diagnostics]
    tables = [case.run.bodies(time=time) for case, time in shown]
    if not tables:
        return
    places = [drawable(table["position"])[:, ::2] for table in tables]
    speeds = [np.linalg.norm(drawable(table["velocity"]), axis=1) for table in tables]
    lower, upper = np.nanmin(np.concatenate(places), axis=0), np.nanmax(np.concatenate(places), axis=0)
    half = 0.55 * np.maximum(upper - lower, max(upper - lower) / 2 or 1)
    panels = new_panels(subject, shown, half[1] / half[0], "z")
    scale = Normalize(0, np.nanmax(np.concatenate(speeds)) or 1)
    for panel, place, speed in zip(panels, places, speeds):
        order, area = np.argsort(speed), np.clip(1500 / len(place), 0.5, 20)
        dots = panel.scatter(
            *place[order].T, area, speed[order], norm=scale, linewidths=0, rasterized=len(place) > 2000
        )
        panel.axis(np.transpose([(lower + upper) / 2 - half, (lower + upper) / 2 + half]).ravel())
    add_scale(panels, dots, "speed (m/s)")
    yield Plot(
        "bodies", f"The bodies' centres, seen along y{closing_words(subject, shown)}", panels[0].figure, wide=True
    )
