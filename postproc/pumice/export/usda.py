"""The syntax of USD's text layers. We write it ourselves, since OpenUSD keeps a whole layer in memory until it is
saved, and few machines have it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import numpy as np

from ..frames import Array
from .solids import number_format, rows_as_text

HEADER = "#usda 1.0\n"


def quoted(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\{ord(found[0]):03o}", text) + '"'


def identifiers(names: Iterable[str]) -> list[str]:
    """Distinct, and valid in every version of USD. A name that is valid already is kept."""
    given = list(names)
    taken, made = set(given), []
    for name in given:
        word = re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_]", "_", name)
        while word != name and word in taken:
            word += "_"
        taken.add(word)
        made.append(word)
    return made


def item_format(values: Array) -> str:
    number = number_format(values)
    return number if values.ndim == 1 else "(" + ", ".join([number] * values.shape[1]) + ")"


def array(values: Array) -> Iterator[str]:
    yield "["
    yield from rows_as_text(item_format(values), values, ", ")
    yield "]"


def attribute(declaration: str, values: Array) -> Iterator[str]:
    yield f"{declaration} = "
    yield from array(values)
    yield "\n"


def animated(declaration: str, codes: Array, values: Array) -> Iterator[str]:
    """Samples that interpolation would give anyway are left out, so a body at rest costs nothing."""
    changes = (values[1:] != values[:-1]).any(axis=1)
    if not changes.any():
        yield f"{declaration} = {item_format(values) % tuple(values[0].tolist())}\n"
        return
    kept = np.append(changes, False) | np.insert(changes, 0, False)
    yield f"{declaration}.timeSamples = {{"
    yield from rows_as_text(f"%.15g: {item_format(values)}", np.column_stack([codes, values])[kept], ", ")
    yield "}\n"


def extent(points: Array, reach: Array | float = 0.0) -> Array:
    """The lower and upper corner of spheres about the points."""
    if not len(points):
        return np.zeros((2, 3), np.float32)
    return np.array([(points - reach).min(axis=0), (points + reach).max(axis=0)], np.float32)


def mesh(points: Array, triangles: Array) -> Iterator[str]:
    yield from attribute("float3[] extent", extent(points))
    yield from attribute("point3f[] points", points.astype(np.float32))
    yield from faces(triangles)


def faces(triangles: Array) -> Iterator[str]:
    yield 'uniform token subdivisionScheme = "none"\n'
    yield from attribute("int[] faceVertexCounts", np.full(len(triangles), 3))
    yield from attribute("int[] faceVertexIndices", triangles.ravel())
