"""Small meshes, as points and faces, and the files that hold them."""

import struct

import numpy as np
import pytest
from conftest import PROGRAM

CONFIG = PROGRAM.parent / "config.h"
needs_assimp = pytest.mark.skipif(
    CONFIG.exists() and "HAVE_ASSIMP 0" in CONFIG.read_text(), reason="this build has no Assimp"
)


def prism(outline, depth=1):
    """The outline runs counter-clockwise in x and z. Each end is one polygon."""
    n = len(outline)
    points = [(x, y, z) for y in (0, depth) for x, z in outline]
    sides = [(i, i + n, (i + 1) % n + n, (i + 1) % n) for i in range(n)]
    return points, [tuple(range(n)), tuple(range(2 * n - 1, n - 1, -1)), *sides]


def channel():
    """A U, 3 wide, 1 deep and 2 high, with a notch of 1 by 1."""
    return prism([(0, 0), (3, 0), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2)])


def cube():
    """Its last face but one is the top."""
    return prism([(0, 0), (1, 0), (1, 1), (0, 1)])


def open_box():
    points, faces = cube()
    return points, faces[:-2] + faces[-1:]


def lattice(at, us, vs):
    """Quadrangles between the points at(u, v)."""
    row = len(us)
    corners = [j * row + i for j in range(len(vs) - 1) for i in range(row - 1)]
    return [at(u, v) for v in vs for u in us], [(c, c + 1, c + row + 1, c + row) for c in corners]


def triangles(mesh):
    """Of convex faces."""
    points, faces = mesh
    return [np.array([points[i] for i in (f[0], f[k - 1], f[k])], float) for f in faces for k in range(2, len(f))]


def obj(mesh):
    points, faces = mesh
    lines = ["v {} {} {}".format(*point) for point in points]
    return "\n".join(lines + ["f " + " ".join(str(i + 1) for i in face) for face in faces]) + "\n"


def text_stl(mesh, normal="0 0 1"):
    loops = ["".join("vertex {} {} {}\n".format(*point) for point in corners) for corners in triangles(mesh)]
    facets = "".join(f"facet normal {normal}\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    return f"solid a vertex or facet\n{facets}endsolid\n"


def binary_stl(mesh):
    facets = [struct.pack("<12fH", 0, 0, 0, *corners.flat, 0) for corners in triangles(mesh)]
    return b"solid, but binary".ljust(80) + struct.pack("<I", len(facets)) + b"".join(facets)


def ply_header(mesh, form):
    coordinates = "".join(f"property double {axis}\n" for axis in "xyz")
    return (
        f"ply\nformat {form} 1.0\ncomment made for a test\nelement vertex {len(mesh[0])}\n{coordinates}"
        f"element face {len(mesh[1])}\nproperty list uchar int vertex_indices\nend_header\n"
    )


def text_ply(mesh):
    rows = [*mesh[0], *((len(face), *face) for face in mesh[1])]
    return ply_header(mesh, "ascii") + "".join(" ".join(map(str, row)) + "\n" for row in rows)


def binary_ply(mesh, order="<"):
    header = ply_header(mesh, "binary_little_endian" if order == "<" else "binary_big_endian").encode()
    points = b"".join(struct.pack(f"{order}3d", *point) for point in mesh[0])
    return header + points + b"".join(struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in mesh[1])


def save(pumice, name, content):
    (pumice.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
