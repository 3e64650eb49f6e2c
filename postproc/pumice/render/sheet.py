"""The contact sheet of a study: pictures of each member, under its label."""

from __future__ import annotations

import math
import warnings
from pathlib import Path

import matplotlib.image
import matplotlib.style
from matplotlib.figure import Figure

from ..writing import drafting

GAP, HEADING = 6, 30  # pixels
DPI = 72  # so that a point is a pixel
PAPER, INK = "#08090c", "#e6e9ef"


def write_sheet(members: list[tuple[str, list[Path]]], size: tuple[int, int], path: Path) -> None:
    """A member's pictures lie in a row. Members with just one each are set out in a square."""
    length = max(len(pictures) for _, pictures in members)
    across = math.ceil(math.sqrt(len(members))) if length == 1 else 1
    block = length * (size[0] + GAP), HEADING + size[1] + GAP
    width, height = GAP + across * block[0], math.ceil(len(members) / across) * block[1]
    with matplotlib.style.context("default"), warnings.catch_warnings(), drafting(path) as draft:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=((width + 0.5) / DPI, (height + 0.5) / DPI), dpi=DPI, facecolor=PAPER)
        for place, (label, pictures) in enumerate(members):
            left, top = GAP + place % across * block[0], height - place // across * block[1] - HEADING
            letters = min(16, 1.7 * block[0] / max(len(label), 1))
            figure.text(left, top + 8, label, transform=None, color=INK, size=letters, parse_math=False)
            for column, picture in enumerate(pictures):
                pixels = (255 * matplotlib.image.imread(picture)).round().astype("uint8")
                figure.figimage(pixels, left + column * (size[0] + GAP), top - size[1])
        figure.savefig(draft, format="png")
