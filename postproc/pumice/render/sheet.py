"""The contact sheet of a study: pictures of each member, under its label."""

from __future__ import annotations

import math
import warnings
from pathlib import Path

import matplotlib.image
import matplotlib.style
from matplotlib.figure import Figure

from ..writing import Refusal, drafting

GAP, HEADING = 6, 30  # pixels
LONGEST = 16_000  # side, in pixels
DPI = 72  # so that a point is a pixel
PAPER, INK = "#08090c", "#e6e9ef"


class Layout:
    """A member's `length` pictures lie in a row, its block. Members with just one each are set out in a square."""

    def __init__(self, members: int, length: int, tile: tuple[int, int]) -> None:
        self.tile = tile
        self.across = math.ceil(math.sqrt(members)) if length == 1 else 1
        self.block = length * (tile[0] + GAP), HEADING + tile[1] + GAP
        self.size = GAP + self.across * self.block[0], math.ceil(members / self.across) * self.block[1]
        if max(self.size) > LONGEST:
            raise Refusal(
                f"the sheet would be {self.size[0]} by {self.size[1]} pixels, and {LONGEST} is the most; "
                "choose fewer --frames, or a smaller width and height"
            )


def write_sheet(members: list[tuple[str, list[Path]]], layout: Layout, path: Path) -> None:
    (width, height), across, block, size = layout.size, layout.across, layout.block, layout.tile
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
