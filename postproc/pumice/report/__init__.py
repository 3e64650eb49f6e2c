"""The report of a run or a study: one page, and its plots as separate files.

A plotter takes the Subject and yields a Plot for each thing that it has data for. To add one, list it in SECTIONS.
"""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import matplotlib.style
import numpy as np

from ..deck import file_stem
from ..writing import UNREADABLE, Refusal, claim, write_whole
from . import accuracy, cost, curves, pictures
from .cases import Subject, open_subject
from .page import MARK, Picture, compose
from .style import SETTINGS, Plot, use_plain_ticks

__all__ = ["Refusal", "write_report"]

SECTIONS: dict[str, list[Callable[[Subject], Iterator[Plot]]]] = {
    "Convergence": [accuracy.errors, accuracy.probes],
    "Outcomes": [accuracy.outcomes],
    "Over time": [curves.totals, curves.probes, curves.noise],
    "Spectra and profiles": [curves.spectra, curves.lines],
    "Pictures": [pictures.slices, pictures.bodies],
    "Cost": [cost.against_error, cost.stages],
}


def draw(plot: Plot, taken: set[str]) -> Picture:
    stem = file_stem(plot.name)
    while stem.lower() in taken:
        stem += "_"
    taken.add(stem.lower())
    use_plain_ticks(plot.figure)
    svg, pdf = io.BytesIO(), io.BytesIO()
    plot.figure.savefig(svg, format="svg", metadata={"Date": None})
    plot.figure.set_layout_engine("none")  # the layout is settled, and is half the cost
    plot.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Picture(stem, plot.caption, svg.getvalue(), pdf.getvalue(), plot.wide)


def draw_all(subject: Subject) -> dict[str, list[Picture]]:
    """A damaged file costs only the plots that need it."""
    sections: dict[str, list[Picture]] = {heading: [] for heading in SECTIONS}
    taken: set[str] = set()
    with matplotlib.style.context(["default", SETTINGS]), np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the caption still has the letter
        for heading, plotters in SECTIONS.items():
            for plotter in plotters:
                try:
                    sections[heading] += [draw(plot, taken) for plot in plotter(subject)]
                except UNREADABLE as error:
                    subject.faults.append(f"the {plotter.__name__}: {error}")
    return sections


def write_report(folder: str | os.PathLike[str]) -> Path:
    """Writes folder/report.html and folder/plots/, and returns the page's path. Raises Refusal or OSError."""
    page = Path(folder) / "report.html"
    try:
        subject = open_subject(Path(folder))
    except UNREADABLE as error:
        raise Refusal(str(error)) from error
    if page.exists() and not page.read_bytes().startswith(MARK.encode()):
        raise Refusal(f"{page} was not written by pumice, and the report would replace it; rename it")
    sections = draw_all(subject)
    drawn = [picture for section in sections.values() for picture in section]
    files = {f"{each.stem}.{kind}": data for each in drawn for kind, data in (("svg", each.svg), ("pdf", each.pdf))}
    claim(page.parent / "plots", files)
    for name, content in files.items():
        write_whole(page.parent / "plots" / name, content)
    write_whole(page, compose(subject, sections).encode(errors="replace"))
    for fault in subject.faults:
        print(f"warning: left out of the report: {fault}", file=sys.stderr)
    return page
