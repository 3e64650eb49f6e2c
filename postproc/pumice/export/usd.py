"""USD: scene.usda holds each body's mesh once, with its transforms in time.

Debris, particles, a liquid's surface and bodies that bend are value clips, a layer a frame, so that a reader loads only
the frames that it shows. The gas refers to the OpenVDB files.
"""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..footage import Footage, load, reading
from ..frames import Array, Mesh, Points, Surface, rotate
from ..writing import Refusal, claim, write_text
from . import usda, vdb
from .solids import CHIP_POINTS, CHIP_TRIANGLES, MATERIALS, Look, triangle_looks, triangle_materials

SCENE = "scene.usda"
BINDS = '(prepend apiSchemas = ["MaterialBindingAPI"])'
CLIPPED = {
    "debris": "PointInstancer",
    "particles": "Points",
    "whitewater": "Points",
    "surface": "Mesh",
    "bodies": "Mesh",
}
POSES_AT_ONCE = 200_000


def time_codes(footage: Footage) -> dict[int, float]:
    """A frame's code is its number, unless it was written off the beat, as the last may be."""
    return {number: round(time * footage.rate, 6) for number, time in footage.times.items()}


def binding(material: str) -> str:
    return f"rel material:binding = </pumice/materials/{material}>\n"


def materials() -> Iterator[str]:
    yield 'def Scope "materials" {\n'
    for name, colour in MATERIALS.items():
        yield (
            f'def Material "{name}" {{\n'
            f"token outputs:surface.connect = </pumice/materials/{name}/shader.outputs:surface>\n"
            f'def Shader "shader" {{\nuniform token info:id = "UsdPreviewSurface"\n'
            f"color3f inputs:diffuseColor = {colour}\nfloat inputs:roughness = 0.85\ntoken outputs:surface\n}}\n}}\n"
        )
    yield "}\n"


def read_poses(footage: Footage, number: int, ids: Array) -> Array:
    """Rows of position and orientation."""
    poses = footage.poses(number)
    if not np.array_equal(load(poses, "id"), ids):
        raise Refusal(f"{poses.path} has other bodies than the first frame; choose with --frames, or use --format obj")
    return np.hstack([load(poses, "position"), load(poses, "orientation")]).astype(float)


class Tracks:
    """Frames hold all bodies at one time, and USD wants all times of one body. So they pass through a file."""

    def __init__(self, footage: Footage, ids: Array, file: IO[bytes]) -> None:
        self.file, self.bodies, self.frames = file, len(ids), len(footage.times)
        self.first, self.block = 0, np.zeros((self.frames, 0, 7))
        for number in footage.times:
            file.write(read_poses(footage, number, ids).tobytes())

    def of(self, row: int) -> Array:
        """Quick for rows in rising order."""
        if not 0 <= row - self.first < self.block.shape[1]:
            count = min(max(POSES_AT_ONCE // self.frames, 1), self.bodies - row)
            self.first, self.block = row, np.empty((self.frames, count, 7))
            for frame, poses in enumerate(self.block):
                self.file.seek((frame * self.bodies + row) * poses[0].nbytes)
                poses.flat = np.frombuffer(self.file.read(poses.nbytes))
        return self.block[:, row - self.first]


def subsets(materials: Array) -> Iterator[str]:
    """The body is bound to its outer material. If a fracture laid faces bare, each material has a subset."""
    names, present = list(MATERIALS), np.unique(materials)
    yield binding(names[present[0]])
    if names.index("inner") in present:
        yield 'uniform token subsetFamily:materialBind:familyType = "partition"\n'
        for material in present:
            yield f'def GeomSubset "{names[material]}" {BINDS} {{\n{binding(names[material])}'
            yield 'uniform token elementType = "face"\nuniform token familyName = "materialBind"\n'
            yield from usda.attribute("int[] indices", np.flatnonzero(materials == material))
            yield "}\n"


def named_subsets(kinds: Array, looks: list[Look]) -> Iterator[str]:
    """The objects, groups and materials that the cache of `pumice post` had, each kind as a family."""
    present = np.unique(kinds)
    for family in ("object", "group", "material"):
        own = {kind: getattr(looks[kind], family) for kind in present}
        names = sorted(set(own.values()) - {"", *(MATERIALS if family == "material" else ())})
        for name, word in zip(names, usda.identifiers(f"{family}_{name}" for name in names)):
            yield f'def GeomSubset "{word}" {{\ncustom uniform string pumice:name = {usda.quoted(name)}\n'
            yield f'uniform token elementType = "face"\nuniform token familyName = "{family}"\n'
            chosen = np.isin(kinds, [kind for kind in present if own[kind] == name])
            yield from usda.attribute("int[] indices", np.flatnonzero(chosen))
            yield "}\n"


def texture_places(surface: Surface, points: slice) -> Iterator[str]:
    if surface.uv is not None:
        yield "texCoord2f[] primvars:st = "
        yield from usda.array(surface.uv[points].astype(np.float32))
        yield ' (interpolation = "vertex")\n'


def bent_bodies(footage: Footage) -> Iterator[str]:
    """What all frames share of the one mesh that springs bend."""
    surface = footage.surface(min(footage.times))
    yield from usda.faces(surface.triangles)
    yield from texture_places(surface, slice(None))
    yield from subsets(triangle_materials(surface))
    yield from named_subsets(*triangle_looks(footage, surface))


def placement(codes: Array, track: Array) -> Iterator[str]:
    yield from usda.animated("double3 xformOp:translate", codes, track[:, :3])
    yield from usda.animated("quatf xformOp:orient", codes, track[:, 3:].astype(np.float32))
    yield 'uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient"]\n'


def bodies(footage: Footage, scratch: IO[bytes]) -> Iterator[str]:
    """A mesh is about its body's centre of mass, in the body's own axes."""
    first = min(footage.times)
    surface, ids = footage.surface(first), load(footage.poses(first), "id")
    tracks, codes = Tracks(footage, ids, scratch), np.array(list(time_codes(footage).values()))
    groups, materials = load(surface, "group"), triangle_materials(surface)
    kinds, looks = triangle_looks(footage, surface)
    members: dict[str, list[tuple[int, slice, slice]]] = {}
    for body, points, triangles in surface.bodies():
        members.setdefault(footage.group_name(groups[triangles.start]), []).append((body, points, triangles))
    yield 'def Xform "bodies" {\n'
    for name, word in zip(members, usda.identifiers(members)):
        yield f'def Xform "{word}" {{\ncustom uniform string pumice:name = {usda.quoted(name)}\n'
        for body, points, triangles in members[name]:
            track = tracks.of(int(np.searchsorted(ids, body)))
            back = track[0, 3:] * [1, -1, -1, -1]
            local = rotate(back, surface.points[points] - track[0, :3])
            yield f'def Mesh "body_{body}" {BINDS} {{\n'
            yield from usda.mesh(local, surface.triangles[triangles] - points.start)
            if surface.normals is not None:
                yield from usda.attribute(
                    "normal3f[] normals", rotate(back, surface.normals[points]).astype(np.float32)
                )
            yield from texture_places(surface, points)
            yield from placement(codes, track)
            yield from subsets(materials[triangles])
            yield from named_subsets(kinds[triangles], looks)
            yield "}\n"
        yield "}\n"
    yield "}\n"


def point_arrays(view: str, points: Points) -> Iterator[tuple[str, Array]]:
    """Each attribute's declaration and values. Arrays that USD has no name for become primvars."""
    position, count = load(points, "position").astype(np.float32), len(points.order)
    yield "int64[] ids", load(points, "id")
    if "velocity" in points:
        yield "vector3f[] velocities", load(points, "velocity").astype(np.float32)
    if view == "debris":
        radius = load(points, "radius").astype(np.float32)[:, None]
        yield "point3f[] positions", position
        yield "float3[] scales", radius.repeat(3, axis=1)
        yield "quath[] orientations", load(points, "orientation").astype(np.float16)
        yield "int[] protoIndices", np.zeros(count, int)
        yield "float3[] extent", usda.extent(position, radius)
    else:
        sides = np.ptp(usda.extent(position), axis=0)
        gap = (sides[sides > 0].prod() / max(count, 1)) ** (1 / max(np.count_nonzero(sides), 1))
        yield "point3f[] points", position
        yield "float[] widths", np.full(count, gap / 2, np.float32)
        yield "float3[] extent", usda.extent(position, gap / 4)
    named = {"id", "position", "velocity"} | ({"radius", "orientation"} if view == "debris" else set())
    others = [name for name in points if name not in named]
    for name, word in zip(others, usda.identifiers(others)):
        values = load(points, name).astype(np.float32)
        yield f"float{values.shape[1] if values.ndim > 1 else ''}[] primvars:{word}", values


def mesh_arrays(mesh: Mesh) -> Iterator[tuple[str, Array]]:
    yield "point3f[] points", mesh.points.astype(np.float32)
    yield "float3[] extent", usda.extent(mesh.points)
    yield "int[] faceVertexCounts", np.full(len(mesh.triangles), 3)
    yield "int[] faceVertexIndices", mesh.triangles.ravel()
    for name in mesh:
        usual = {"normal": "normal3f[] normals", "velocity": "vector3f[] velocities"}
        yield usual.get(name, f"float[] primvars:{name}"), load(mesh, name)


def frame_arrays(footage: Footage, view: str, number: int) -> Iterator[tuple[str, Array]]:
    if view == "bodies":
        surface = footage.surface(number)
        yield "point3f[] points", surface.points.astype(np.float32)
        yield "float3[] extent", usda.extent(surface.points)
        if surface.normals is not None:
            yield "normal3f[] normals", surface.normals.astype(np.float32)
    elif view == "surface":
        yield from mesh_arrays(footage.mesh(number))
    else:
        yield from point_arrays(view, footage.points(view, number))


def write_clips(footage: Footage, view: str, folder: Path) -> list[str]:
    """Returns the declarations of the attributes."""
    declarations: dict[str, None] = {}

    def clip(number: int, code: float) -> Iterator[str]:
        yield f'{usda.HEADER}over "{view}" {{\n'
        for declaration, values in frame_arrays(footage, view, number):
            declarations[declaration] = None
            yield f"{declaration}.timeSamples = {{{code!r}: "
            yield from usda.array(values)
            yield "}\n"
        yield "}\n"

    for number, code in time_codes(footage).items():
        write_text(folder / f"{view}_{number:05}.usda", clip(number, code))
    manifest = [f'{usda.HEADER}over "{view}" {{\n', *(f"{line}\n" for line in declarations), "}\n"]
    write_text(folder / f"{view}_manifest.usda", manifest)
    return list(declarations)


def clipped(footage: Footage, view: str, declarations: list[str]) -> Iterator[str]:
    codes = time_codes(footage)
    binds = BINDS.strip("()") + "\n" if view == "bodies" else ""
    yield (
        f'def {CLIPPED[view]} "{view}" ({binds}clips = {{dictionary default = {{\n'
        f"asset[] assetPaths = [{', '.join(f'@./{view}_{number:05}.usda@' for number in codes)}]\n"
        f"double2[] active = {[(code, place) for place, code in enumerate(codes.values())]}\n"
        f"double2[] times = {[(code, code) for code in codes.values()]}\n"
        f'asset manifestAssetPath = @./{view}_manifest.usda@\nstring primPath = "/{view}"\n}}}}) {{\n'
    )
    yield from (f'{line} (interpolation = "vertex")\n' if "primvars:" in line else f"{line}\n" for line in declarations)
    if view == "surface":
        yield 'uniform token subdivisionScheme = "none"\n'
        yield f"color3f[] primvars:displayColor = [{MATERIALS['liquid']}]\n"
    if view == "bodies":
        yield from bent_bodies(footage)
    if view == "debris":
        yield 'rel prototypes = </pumice/debris/prototypes/chip>\ndef Scope "prototypes" {\n'
        yield f'def Mesh "chip" {BINDS} {{\n{binding("debris")}'
        yield from usda.mesh(CHIP_POINTS, CHIP_TRIANGLES)
        yield "}\n}\n"
    yield "}\n"


def find_volumes(footage: Footage, folder: Path) -> dict[int, Any]:
    """Each frame's entry in the index of the VDB files, or nothing unless every frame has its file."""
    if "grid" not in footage.views or not (folder / vdb.INDEX).exists():
        return {}
    with reading(folder / vdb.INDEX):
        index = json.loads((folder / vdb.INDEX).read_bytes())
        entries = {number: index.get(str(number)) for number in footage.times}
        is_whole = all(
            entry and entry["time"] == footage.times[number] and (folder / entry["file"]).exists()
            for number, entry in entries.items()
        )
    return entries if is_whole else {}


def gas(footage: Footage, volumes: dict[int, Any]) -> Iterator[str]:
    codes = time_codes(footage)
    grids: dict[str, str] = {name: kind for entry in volumes.values() for name, kind in entry["grids"].items()}
    files = ", ".join(f"{codes[number]!r}: @../vdb/{entry['file']}@" for number, entry in volumes.items())
    yield 'def Volume "gas" {\nfloat3[] extent.timeSamples = {'
    for number, code in codes.items():
        frame = footage.grid(number)
        matrix = np.array(vdb.transform(frame))
        corners = np.array([[0, 0, 0], [len(frame.x), len(frame.y), len(frame.z)]]) - 0.5
        yield from (f"{code!r}: ", *usda.array(usda.extent(corners @ matrix[:3, :3] + matrix[3, :3])), ", ")
    yield "}\n"
    for (name, kind), word in zip(grids.items(), usda.identifiers(grids)):
        yield (
            f'custom rel field:{word} = </pumice/gas/{word}>\ndef OpenVDBAsset "{word}" {{\n'
            f'token fieldName = {usda.quoted(name)}\ntoken fieldDataType = "{kind}"\n'
            f"asset filePath.timeSamples = {{{files}}}\n}}\n"
        )
    yield "}\n"


def scene(footage: Footage, folder: Path, volumes: dict[int, Any], clips: dict[str, list[str]]) -> Iterator[str]:
    codes = time_codes(footage).values()
    yield (
        f'{usda.HEADER}(\ndefaultPrim = "pumice"\nmetersPerUnit = 1\nupAxis = "Z"\n'
        f"timeCodesPerSecond = {footage.rate!r}\nframesPerSecond = {footage.rate!r}\n"
        f'startTimeCode = {min(codes)!r}\nendTimeCode = {max(codes)!r}\n)\ndef Xform "pumice" {{\n'
    )
    yield from materials()
    if "bodies" in footage.views and "bodies" not in clips:
        with tempfile.TemporaryFile(dir=folder) as scratch:
            yield from bodies(footage, scratch)
    for view, declarations in clips.items():
        yield from clipped(footage, view, declarations)
    if volumes:
        yield from gas(footage, volumes)
    yield "}\n"


def write(footage: Footage, folder: Path, vdb_folder: Path) -> None:
    volumes = find_volumes(footage, vdb_folder)
    if "grid" in footage.views and not volumes:
        remedy = "the gas needs its VDB files, for all of these frames; export with --format vdb first"
        if footage.views == ["grid"]:
            raise Refusal(f"the scene would be empty: {remedy}")
        print(f"warning: left out of the scene: {remedy}", file=sys.stderr)
    views = [view for view in footage.views if view in CLIPPED and (view != "bodies" or footage.bends)]
    endings = ["manifest", *(f"{number:05}" for number in footage.times)]
    claim(folder, [SCENE, *(f"{view}_{ending}.usda" for view in views for ending in endings)])
    clips = {view: write_clips(footage, view, folder) for view in views}
    write_text(folder / SCENE, scene(footage, folder, volumes, clips))
