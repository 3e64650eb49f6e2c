"""What a case finds, and the page that shows it."""

from __future__ import annotations

import io
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..report.style import Plot
from ..run import Run
from ..writing import write_whole

PICTURES = "images/verification"

INTRODUCTION = """\
# Verification

Each table sets pumice's figure beside an exact or published one. The decks are in `inputs/verification/`, and their
constant `n` sets the resolution. Small versions run in the tests.

```sh
make -C build verify RANKS=4
```

This reruns them and writes this page, so edit `postproc/pumice/verification/` instead. It takes about twenty
minutes on one core, and fails if a figure misses its tolerance. The runs stay in `build/verification/`, where
`pumice report` can show more of them. They are reused for as long as the program and the deck stay the same.

A tolerance bounds the difference on the grid that is named: it guards against faults, and is not an error bar for your
own case. Orders and extrapolations come from the finest levels of [`pumice converge`](studies.md).
"""


def resolution(run: Run) -> str:
    """Where the cells are expressions, the resolved deck has their values in a comment at the line's end."""
    counts: str = re.findall(r"^  cells: .*\[(.*)\]$", (run.folder / "deck.yaml").read_text(), re.MULTILINE)[0]
    return counts.replace(", ", "×")


@dataclass(frozen=True)
class Row:
    """`test` says how the tolerance applies: to the relative or plain difference, or only to a shortfall."""

    quantity: str
    run: Run
    ours: float
    reference: float
    tolerance: float
    test: Literal["relative", "absolute", "at least"] = "relative"

    @property
    def difference(self) -> float:
        return self.ours / self.reference - 1 if self.test == "relative" else self.ours - self.reference

    @property
    def holds(self) -> bool:
        """Never for a NaN."""
        return bool((-self.difference if self.test == "at least" else abs(self.difference)) <= self.tolerance)

    def cells(self) -> list[str]:
        scale, unit = (100, "%") if self.test == "relative" else (1, "")
        allowed = f"{'≥ -' if self.test == 'at least' else '±'}{scale * self.tolerance:g}{unit}"
        numbers = [f"{self.ours:.5g}", f"{self.reference:.5g}", f"{scale * self.difference:+.2g}{unit}", allowed]
        scheme = self.run.deck["gas"]["advection"] if "gas" in self.run.deck else "FLIP"
        shown = [self.quantity, resolution(self.run), scheme, *(number.replace("-", "−") for number in numbers)]
        return shown if self.holds else [*shown[:-1], f"{shown[-1]}, **missed**"]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    rows: list[Row]
    plots: Sequence[Plot] = ()

    def markdown(self) -> str:
        header = ["Quantity", "Cells", "Scheme", "pumice", "Reference", "Difference", "Tolerance"]
        table = [header, ["---"] * 3 + ["--:"] * 4, *(row.cells() for row in self.rows)]
        blocks = [
            f"## {self.title}",
            textwrap.fill(" ".join(self.text.split()), 120, break_on_hyphens=False),
            "\n".join(f"| {' | '.join(cells)} |" for cells in table),
            "\n".join(f"![{plot.caption}]({PICTURES}/{plot.name}.png)" for plot in self.plots),
        ]
        return "\n\n".join(filter(None, blocks)) + "\n"


def write_page(manual: Path, sections: Sequence[Section]) -> Path:
    (manual / PICTURES).mkdir(parents=True, exist_ok=True)
    for plot in (plot for section in sections for plot in section.plots):
        picture = io.BytesIO()
        plot.figure.savefig(picture, format="png", dpi=115, metadata={"Software": None})
        write_whole(manual / PICTURES / f"{plot.name}.png", picture.getvalue())
    page = manual / "verification.md"
    write_whole(page, "\n".join([INTRODUCTION, *(section.markdown() for section in sections)]).encode())
    return page
