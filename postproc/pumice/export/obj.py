"""Wavefront OBJ: a file for each view and frame, in world coordinates."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..footage import Footage, load
from ..frames import Array, Mesh, Points, Surface, rotate
from ..writing import claim, write_text
from .solids import (
    CHIP_POINTS,
    CHIP_TRIANGLES,
    MATERIALS,
    ROWS_AT_ONCE,
    Look,
    number_format,
    rows_as_text,
    triangle_looks,
)

LIBRARY = "materials.mtl"


def as_word(name: str) -> str:
    """OBJ has no quotes, so whatever would end a name is written as in a URL."""
    return re.sub(r"[\s\x00-\x1f\x7f#\\%]", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)


def vertices(points: Array) -> Iterator[str]:
    return rows_as_text("v" + f" {number_format(points)}" * 3 + "\n", points)


def faces(triangles: Array) -> Iterator[str]:
    return rows_as_text("f %d %d %d\n", triangles + 1)


def faces_with_extras(surface: Surface, triangles: Array) -> Iterator[str]:
    """A point's texture place and normal have its own number."""
    has_uv, has_normals = surface.uv is not None, surface.normals is not None
    corner = " %d" + ("/%d" if has_uv else "/" * has_normals) + "/%d" * has_normals
    return rows_as_text(f"f{corner * 3}\n", np.repeat(triangles + 1, 1 + has_uv + has_normals, axis=1))


def bodies(footage: Footage, number: int) -> Iterator[str]:
    """A group for each body, unless its cache had names. Every frame has the same vertices and faces, in one order."""
    surface = footage.surface(number)
    groups, (kinds, looks) = load(surface, "group"), triangle_looks(footage, surface)
    has_names = any(look.object or look.group for look in looks)
    yield from (f"mtllib {name}\n" for name in footage.labels["libraries"])
    yield from vertices(surface.points)
    for statement, values in (("vt", surface.uv), ("vn", surface.normals)):
        if values is not None:
            yield from rows_as_text(statement + f" {number_format(values)}" * values.shape[1] + "\n", values)
    before = Look("", "", "", "")
    for body, _, own in surface.bodies():
        if not has_names:
            yield f"g {as_word(footage.group_name(groups[own.start]))}_{body}\n"
        for kind in np.unique(kinds[own]):
            look = looks[kind]
            for statement, word, was, default in zip("ogs", look, before, ("default", "default", "off")):
                yield f"{statement} {word or default}\n" * (word != was)
            yield f"usemtl {look.material}\n"
            yield from faces_with_extras(surface, surface.triangles[own][kinds[own] == kind])
            before = look


def debris(chips: Points) -> Iterator[str]:
    position, radius, orientation = (load(chips, name)[:, None] for name in ("position", "radius", "orientation"))
    yield "g debris\nusemtl debris\n"
    for start in range(0, len(position), ROWS_AT_ONCE):
        some = slice(start, start + ROWS_AT_ONCE)
        points = position[some] + rotate(orientation[some], radius[some, :, None] * CHIP_POINTS)
        firsts = len(CHIP_POINTS) * np.arange(start, start + len(points))
        yield from vertices(points.reshape(-1, 3).astype(position.dtype))
        yield from faces((firsts[:, None, None] + CHIP_TRIANGLES).reshape(-1, 3))


def liquid(mesh: Mesh) -> Iterator[str]:
    yield "g surface\nusemtl liquid\ns 1\n"
    yield from vertices(mesh.points)
    yield from faces(mesh.triangles)


def particles(view: str, points: Points) -> Iterator[str]:
    position = load(points, "position")
    yield f"g {view}\n"
    yield from vertices(position)
    yield from rows_as_text("p %d\n", np.arange(len(position)) + 1)


def frame(footage: Footage, view: str, number: int) -> Iterator[str]:
    yield f"# pumice, at t = {footage.times[number]!r} s. Metres, with z up.\nmtllib {LIBRARY}\n"
    if view == "bodies":
        yield from bodies(footage, number)
    elif view == "surface":
        yield from liquid(footage.mesh(number))
    elif view == "debris":
        yield from debris(footage.points(view, number))
    else:
        yield from particles(view, footage.points(view, number))


def write(footage: Footage, folder: Path) -> None:
    files = {f"{view}_{number:05}.obj": (view, number) for number in footage.times for view in footage.views}
    claim(folder, [LIBRARY, *files])
    write_text(folder / LIBRARY, (f"newmtl {name}\nKd {r} {g} {b}\n" for name, (r, g, b) in MATERIALS.items()))
    for name, (view, number) in files.items():
        write_text(folder / name, frame(footage, view, number))
