"""Caches of polygon files with a known motion, and what `pumice post` makes of them."""

import itertools
import json
import sys
from dataclasses import dataclass

import numpy as np
from conftest import SOURCE, Result
from mesh_files import binary_ply, binary_stl, text_ply, text_stl

sys.path.insert(0, str(SOURCE / "postproc"))

CORNERS = np.array([(x, y, z) for z in (-0.5, 0.5) for y in (-0.5, 0.5) for x in (-0.5, 0.5)])
QUADS = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
FPS, G = 24, 9.81
_folders = itertools.count()


def box(centre=(0, 0, 0), size=(1, 1, 1)):
    return CORNERS * size + centre, QUADS


def tile(centre=(0, 0, 0)):
    return CORNERS[[0, 1, 3, 2]] * [1, 1, 0] + centre, [(0, 1, 2, 3)]


def rotation(turn):
    """Rodrigues's matrix for an axis times an angle."""
    angle = np.linalg.norm(turn)
    across = np.cross(np.eye(3), np.divide(turn, angle or 1))
    return np.eye(3) + np.sin(angle) * across + (1 - np.cos(angle)) * across @ across


def moved(mesh, shift=(0, 0, 0), turn=(0, 0, 0), about=None):
    points = np.asarray(mesh[0], float)
    about = points.mean(axis=0) if about is None else np.asarray(about)
    return ((points - about) @ rotation(turn).T + about if np.any(turn) else points) + shift, mesh[1]


def joined(meshes):
    firsts = np.cumsum([0] + [len(points) for points, _ in meshes])
    faces = [tuple(int(first + i) for i in face) for (_, own), first in zip(meshes, firsts) for face in own]
    return np.vstack([points for points, _ in meshes]), faces


def loose(mesh):
    """Every face gets vertices of its own."""
    return joined([(np.asarray(mesh[0])[list(face)], [range(len(face))]) for face in mesh[1]])


def obj(mesh, digits="%.7f"):
    lines = ["v " + " ".join(digits % value for value in point) for point in mesh[0]]
    return "\n".join(lines + ["f " + " ".join(str(i + 1) for i in face) for face in mesh[1]]) + "\n"


FORMATS = {
    "obj": obj,
    "loose.obj": lambda mesh: obj(loose(mesh)),
    "text.stl": text_stl,
    "binary.stl": binary_stl,
    "text.ply": text_ply,
    "binary.ply": binary_ply,
    "big.ply": lambda mesh: binary_ply(loose(mesh), ">"),
}


def write_cache(pumice, scene, frames, kind="obj", name="wall_{}", first=0, write=None):
    """`scene` gives a frame's pieces. Returns the pattern."""
    (pumice.folder / "in").mkdir(exist_ok=True)
    for frame in range(frames):
        content = write(scene(frame)) if write else FORMATS[kind](joined(scene(frame)))
        path = pumice.folder / "in" / f"{name.format(first + frame)}.{kind}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return f"in/*.{kind}"


def volume_of(points, faces):
    points = points - points[faces[0][0]]
    return sum(np.linalg.det(points[[f[0], f[i - 1], f[i]]]) for f in faces for i in range(2, len(f))) / 6


def area_of(points, faces):
    spans = (
        sum(np.cross(points[a] - points[f[0]], points[b] - points[f[0]]) for a, b in zip(f[1:], f[2:])) for f in faces
    )
    return sum(map(np.linalg.norm, spans)) / 2


def furthest(wanted, points):
    """Of the wanted points, from the nearest of the others."""
    return max(np.linalg.norm(points - point, axis=1).min() for point in wanted)


@dataclass
class Obj:
    points: np.ndarray
    uvs: np.ndarray
    normals: np.ndarray
    corners: list  # of each face, as rows of point, uv and normal
    names: list  # of each face: its o, g, usemtl and s

    @property
    def faces(self):
        return [tuple(corners[:, 0]) for corners in self.corners]

    def pieces(self):
        """The faces of each group."""
        groups = itertools.groupby(zip(self.names, self.faces), lambda pair: pair[0].get("g"))
        return [[face for _, face in own] for _, own in groups]

    def points_of(self, faces):
        return self.points[sorted({i for face in faces for i in face})]


def read_obj(path):
    rows, corners, names, now = {"v": [], "vt": [], "vn": []}, [], [], {}
    for line in path.read_text().splitlines():
        word, *rest = line.split()
        if word in rows:
            rows[word].append(rest)
        elif word == "f":
            corners.append(np.array([[int(n or 0) - 1 for n in f"{corner}//".split("/")[:3]] for corner in rest]))
            names.append(now)
        else:
            now = now | {word: " ".join(rest)}
    return Obj(*(np.array(values, float) for values in rows.values()), corners, names)


class Posted(Result):
    def frame(self, number):
        return read_obj(self.files()[number])

    def files(self):
        return sorted((self.folder / "frames").iterdir())

    def transforms(self):
        """Indexed by frame and piece: the centre, then the quaternion."""
        columns = self.columns("transforms.csv")
        table = np.column_stack([columns[name] for name in ["x", "y", "z", "qw", "qx", "qy", "qz"]])
        return table.reshape(int(columns["frame"][-1]) + 1, -1, 7)

    @property
    def run(self):
        from pumice import Run

        return Run(self.folder)

    def track(self, name="position"):
        """Of the result's pieces, by frame and id."""
        return np.array([self.run.bodies(frame)[name] for frame in range(len(self.run.times))])


def post(pumice, cache, operations="", *words, out=None, format="obj", **options):
    recipe = pumice.write(
        "recipe.yaml", f"cache: {json.dumps(str(cache))}\nformat: {format}\noperations: [{operations}]\n"
    )
    out = out or pumice.folder / f"post{next(_folders)}"
    return Posted(pumice.call("post", recipe, *words, "--out", out, **options), out)


def refused(pumice, cache, operations="", *words, **options):
    """The one line that says why."""
    result = post(pumice, cache, operations, *words, status=2, **options)
    lines = [line for line in result.text.splitlines() if "recipe.yaml:" in line or line.startswith("command line:")]
    assert len(lines) == 1 and not result.folder.exists(), result.text
    return lines[0]


def textured(meshes):
    """Each piece is an object with two groups and materials. A corner's texture place is a linear function of its place
    in the piece, and its normal is the face's."""
    lines, points, corners = ["mtllib wall.mtl"], 0, 0
    for number, mesh in enumerate(meshes):
        lines += [f"o block {number}", "s 1", *obj((mesh[0], [])).splitlines()]
        for place, face in enumerate(mesh[1]):
            a, b, c = mesh[0][list(face[:3])]
            lines += [f"g {'ends' if place < 2 else 'sides'} all", f"usemtl {'stone' if place < 2 else 'paint'}"]
            lines += ["vn {:.7f} {:.7f} {:.7f}".format(*np.cross(b - a, c - b))]
            lines += ["vt {:.7f} {:.7f}".format(*texture_place(CORNERS[i])) for i in face]
            lines += ["f " + " ".join(f"{points + i + 1}/{corners + k + 1}/-1" for k, i in enumerate(face))]
            corners += len(face)
        points += len(mesh[0])
    return "\n".join(lines) + "\n"


def texture_place(own):
    return own @ np.array([[0.5, 0.125], [0.25, -0.25], [0.125, 0.5]]) + 0.5


def parting(frame):
    """Two cubes touch; one rests, and after frame 2 the other leaves, turning."""
    time = max(frame - 2, 0) / FPS
    return [box(), moved(box((1, 0, 0)), (4 * time, 0, 0), (0, 0, time))]


def hinging(frame, rate=0.05):
    """One cube rests, and another folds up about their common top edge."""
    return [box(), moved(box((1, 0, 0)), turn=(0, -rate * frame, 0), about=(0.5, 0, 0.5))]
