"""What the formats of surfaces share: materials, debris's shape, and numbers as text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..footage import Footage, load
from ..frames import Array, Surface
from ..writing import Refusal

# Linear colours. The first four are in the order of the frames' `material`.
MATERIALS = {
    "plain": (0.5, 0.5, 0.5),
    "brick": (0.45, 0.12, 0.05),
    "mortar": (0.42, 0.4, 0.36),
    "plaster": (0.8, 0.78, 0.72),
    "inner": (0.62, 0.52, 0.38),
    "debris": (0.36, 0.31, 0.25),
    "liquid": (0.05, 0.3, 0.5),
}

# A particle of debris of radius 1: an octahedron, flattened so that its spin shows.
CHIP_POINTS = np.array([[1, 0, 0], [0, 0.8, 0], [-1, 0, 0], [0, -0.8, 0], [0, 0, 0.6], [0, 0, -0.6]])
CHIP_TRIANGLES = np.array([[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4], [1, 0, 5], [2, 1, 5], [3, 2, 5], [0, 3, 5]])

ROWS_AT_ONCE = 20_000


def triangle_materials(surface: Surface) -> Array:
    """Places in MATERIALS. The earliest frames have neither array."""
    none = np.zeros(len(surface.triangles), int)
    material, inner = (load(surface, name) if name in surface else none for name in ("material", "inner"))
    return np.where(inner, list(MATERIALS).index("inner"), material)


class Look(NamedTuple):
    """What a triangle is called. The first three are empty unless the cache of `pumice post` had them."""

    object: str
    group: str
    smoothing: str
    material: str


def triangle_looks(footage: Footage, surface: Surface) -> tuple[Array, list[Look]]:
    """Each triangle's place in a list of the looks that there are."""
    names, materials = list(MATERIALS), triangle_materials(surface)
    places = load(surface, "label").astype(int) if "label" in surface else 0
    labels = footage.labels["labels"] if "label" in surface else [dict.fromkeys(Look._fields, "")]
    codes, kinds = np.unique(places * len(names) + materials, return_inverse=True)
    looks = []
    for place, material in zip(*np.divmod(codes, len(names))):
        if place >= len(labels):
            raise Refusal(f"{footage.folder}/labels.json is missing or cut short; run pumice post again")
        look, name = Look(**labels[place]), names[material]
        looks.append(look if look.material and name != "inner" else look._replace(material=name))
    return kinds, looks


def number_format(values: Array) -> str:
    """Reads back as the same bits."""
    return "%d" if values.dtype.kind in "iub" else {2: "%.5g", 4: "%.9g"}.get(values.itemsize, "%.17g")


def rows_as_text(row: str, values: Array, separator: str = "") -> Iterator[str]:
    """`row` is a format with a place for each column."""
    for start in range(0, len(values), ROWS_AT_ONCE):
        block = values[start : start + ROWS_AT_ONCE]
        yield (separator if start else "") + separator.join([row] * len(block)) % tuple(block.ravel().tolist())
