"""How every plot looks: one column of a journal wide, in Okabe and Ito's colours, which colour-blind readers can tell
apart, and with dashes or markers that survive printing in grey."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps, ticker
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from .cases import Case, Subject

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
DASHES = ["-", (0, (5, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1.2, 1.2)), (0, (9, 1.5))]
MARKERS = "osD^vP<X>"
GUIDE = "#666666"
WIDTH, HEIGHT = 3.5, 2.6  # inches

SETTINGS = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # both come with Matplotlib
    "mathtext.fontset": "stix",
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.linewidth": 0.6,
    "axes.formatter.use_mathtext": True,
    "axes.formatter.limits": (-3, 4),
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "legend.handlelength": 2.2,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.0,
    "legend.labelspacing": 0.3,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.hashsalt": "pumice",  # the same results give the same bytes
}

# A column's label, and its unit in 3D and in 2D.
COLUMNS = {
    "time": ("time", "s", "s"),
    "dt": ("time step", "s", "s"),
    "kinetic_energy": ("kinetic energy", "J", "J/m"),
    "enstrophy": ("enstrophy", "m$^3$/s$^2$", "m$^2$/s$^2$"),
    "smoke_mass": ("integral of smoke", "m$^3$", "m$^2$"),
    "liquid_volume": ("volume of liquid", "m$^3$", "m$^2$"),
    "max_speed": ("largest speed", "m/s", "m/s"),
    "rigid_energy": ("energy of the bodies", "J", "J/m"),
    "penetration": ("deepest penetration", "m", "m"),
    "contacts": ("contacts", "", ""),
}

UNITS = {
    "[xyz]|distance|moved": "m",
    "[uvw]|speed|velocity": "m/s",
    "p|pressure": "Pa",
    "temperature": "K",
    "vorticity(_[xyz])?|d[uvw]d[xyz]": "1/s",
    "dpd[xyz]": "Pa/m",
    "dtemperatured[xyz]": "K/m",
    "dsmoked[xyz]": "1/m",
    "w[xyz]": "rad/s",
}


@dataclass
class Plot:
    """`name` becomes the name of its files. The caption is plain text."""

    name: str
    caption: str
    figure: Any
    wide: bool = False


def literal(text: str, width: int = 56) -> str:
    """Users' text as Matplotlib must get it: it reads $ as mathematics, and hides labels that start with _."""
    printable = "".join(char if char.isprintable() else " " for char in text)
    lines = textwrap.wrap(printable, width, max_lines=4, placeholder="…")
    return re.sub("^_", " _", "\n".join(lines)).replace("$", r"\$")


def with_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


def unit_of(symbol: str) -> str:
    """Empty for a pure number, and for an expression, whose unit only its author knows."""
    return next((unit for pattern, unit in UNITS.items() if re.fullmatch(pattern, symbol)), "")


def column_label(subject: Subject, name: str) -> str:
    probe = next((case.probes[name] for case in subject.cases if name in case.probes), None)
    if probe:
        return with_unit(literal(name, 30), "" if probe.get("reduce") == "integral" else unit_of(probe["value"]))
    if name in COLUMNS:
        label, solid, flat = COLUMNS[name]
        return with_unit(label, flat if any(case.dimensions == 2 for case in subject.cases) else solid)
    kind, _, field = name.partition("_")
    if kind in ("error", "difference"):
        return with_unit(f"r.m.s. {kind} in {literal(field)}", unit_of(field))
    return literal(name, 30)


def colour(number: int, count: int) -> Any:
    """Yellow is too pale for a line. Where the others run out, shades in order say more than repeats."""
    return COLOURS[number] if count < len(COLOURS) else colormaps["viridis"](0.9 * number / (count - 1))


def line_style(number: int, count: int) -> dict[str, Any]:
    return {"color": colour(number, count), "linestyle": DASHES[number % len(DASHES)]}


def marker_style(number: int, count: int) -> dict[str, Any]:
    return {"color": colour(number, count), "marker": MARKERS[number % len(MARKERS)]}


def case_style(subject: Subject, case: Case) -> dict[str, Any]:
    if not subject.study:
        return line_style(0, 1)
    label = case.label if case.status == "finished" else f"{case.label} ({case.status})"
    return {"label": literal(label), **line_style(case.number, len(subject.cases))}


def new_axes(x_label: str, y_label: str, **options: Any) -> Any:
    figure = Figure(figsize=(WIDTH, HEIGHT), layout="constrained")
    FigureCanvasAgg(figure)  # to measure text with
    return figure.add_subplot(xlabel=x_label, ylabel=y_label, **options)


def tick_at(axis: Any, values: Any) -> None:
    """For a logarithmic axis with few values, which say more than powers of ten."""
    axis.set_major_locator(ticker.FixedLocator(np.unique(values), nbins=7))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:.5g}"))
    axis.set_minor_locator(ticker.NullLocator())


class PlainTicks(ticker.ScalarFormatter):  # type: ignore[misc]
    """Only the common factor is set as mathematics. Doing so for every label is a third of a report's time."""

    def __call__(self, value: float, place: int | None = None) -> str:
        return re.sub(r"^\$\\mathdefault\{([^\\]*)\}\$$", r"\1", super().__call__(value, place))


def use_plain_ticks(figure: Any) -> None:
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if type(axis.get_major_formatter()) is ticker.ScalarFormatter:
                axis.set_major_formatter(PlainTicks())


def label_between_decades(axis: Any) -> None:
    """A short logarithmic axis may hold only one power of ten, which gives no scale."""
    lower, upper = sorted(axis.get_view_interval())
    if not isinstance(axis.get_major_locator(), ticker.LogLocator) or upper > 100 * lower:
        return
    plain = lower > 5e-4 and upper < 1e5
    every_label = ticker.LogFormatterSciNotation(minor_thresholds=(np.inf, np.inf))
    axis.set_major_locator(
        ticker.LogLocator(subs=(1, 2, 5)) if upper > 8 * lower else ticker.MaxNLocator(5, steps=[1, 2, 5])
    )
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}") if plain else every_label)
    axis.set_minor_formatter(ticker.NullFormatter())


def add_legend(figure: Any, handles: list[Any], labels: list[str]) -> None:
    """Above the axes, where it can hide no data, in the fewest rows that fit. The figure grows by as much."""
    count = len(labels)
    for columns in sorted({-(-count // rows) for rows in range(1, count + 1)} & {1, 2, 3, 4, 5}, reverse=True):
        order = [n for column in range(columns) for n in range(column, count, columns)]
        entries = [handles[n] for n in order], [labels[n] for n in order]  # to be read along the rows
        legend = figure.legend(*entries, loc="upper center", bbox_to_anchor=(0.53, 1), ncols=columns, borderaxespad=0.2)
        size = legend.get_window_extent().size / figure.dpi
        if size[0] < 0.94 * WIDTH or columns == 1:
            break
        legend.remove()
    figure.set_figheight(HEIGHT + size[1])
    figure.get_layout_engine().set(rect=(0, 0, 1, HEIGHT / (HEIGHT + size[1])))


def finish(axes: Any, name: str, caption: str) -> Plot:
    label_between_decades(axes.xaxis)
    label_between_decades(axes.yaxis)
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        add_legend(axes.figure, handles, labels)
    return Plot(name, caption, axes.figure)
