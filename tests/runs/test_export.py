"""`pumice export`, read back by OpenVDB, OpenUSD and VTK."""

import contextlib
import importlib.util
import json
import os
import resource
import shutil
import sys
import tracemalloc
from pathlib import Path
from urllib.parse import unquote

import h5py
import numpy as np
import pytest
from conftest import SOURCE
from stored_frames import write_debris

sys.path.insert(0, str(SOURCE / "postproc"))
from pumice import Run  # noqa: E402
from pumice.export import export, usd, usda, vdb  # noqa: E402
from pumice.footage import Footage, choose_frames  # noqa: E402
from pumice.frames import rotate  # noqa: E402
from pumice.writing import Refusal  # noqa: E402

# Where quickstart puts OpenUSD.
USD_PATH = os.pathsep.join(map(str, SOURCE.glob(".tools/usd/lib/python{}.{}/site-packages".format(*sys.version_info))))


def needs(*modules, found=False):
    found = found or any(map(importlib.util.find_spec, modules))
    return pytest.mark.skipif(not found and os.environ.get("CI") != "true", reason=f"no {modules[0]}")


needs_vdb, needs_usd = needs("openvdb", "pyopenvdb"), needs("pxr", found=bool(USD_PATH))

NAME = 'a "b" #é\\ @/%'
TIMES = [0, 0.1, 0.2, 0.25]

# Without gravity, a box drifts, and turns about z by 30 degrees and then 2 radians a second. The gas is at rest.
SCENE = f"""
constants: {{hot: 150}}
gravity: [0, 0, 0]
time: {{end: 0.25, dt: 0.05}}
domain: {{lower: [-9, 2, 3], upper: [-6, 3, 5], cells: [24, 10, 8], boundary: {{all: periodic}}}}
gas:
  ambient_temperature: 2*hot
  initial:
    smoke: "x < -8 ? 1 + y + 10*z : 1e-9"
    temperature: "z > 4.75 ? 400 : 300"
bodies:
  {json.dumps(NAME)}:
    shape: {{box: [0.4, 0.6, 0.8]}}
    position: [1, 2, 3]
    rotation: [0, 0, 30]
    velocity: [4, 0, -1]
    spin: [0, 0, 2]
  slab: {{shape: {{box: [1, 2, 3]}}, position: [10, 0, 0], fracture: {{pieces: 5}}, glue: {{strength: 1e9}}}}
  wall: {{shape: {{box: [0.7, 0.1, 0.15]}}, fracture: {{bricks: {{}}}}, position: [20, 0, 0], glue: {{strength: 1e9}}}}
output: {{every: 0.1}}
"""

STREAM = """
time: {steps: 1, dt: 0.1}
domain: {upper: [2, 1], cells: [8, 8], boundary: {all: periodic}}
gas: {method: flip, initial: {velocity: [1, -2], smoke: x + 10*y}}
output: {every: 1, stride: 2}
"""

# Two cubes part. The debris of their crack flies along y, and stays between them. The gas is at rest, and a far source
# makes the grid grow.
SHOT = """
gravity: [0, 0, 0]
time: {end: 0.2, dt: 0.05}
domain: {lower: [10, 0, 0], upper: [18, 2, 2], cells: [32, 8, 8], boundary: {all: open}, follow: {margin: 2}}
gas: {rest: {}}
sources:
  near: {shape: {box: [0.5, 0.5, 0.5]}, position: [17, 1, 1], set: {smoke: 1}}
  far: {shape: {box: [0.5, 0.5, 0.5]}, position: [11, 1, 1], set: {smoke: 2}, during: [0.15, 1]}
bodies:
  cube: {shape: {box: [1, 1, 1]}, repeat: [2, 1, 1], position: [i - 0.5, 0, 0], velocity: [2*i - 1, 10, 0]}
debris: {from: [cube], per_area: 50, radius: [0.01, 0.02], scatter: 0, drag: 0, copies: {count: 2, spread: 1e-6}}
output: {every: 0.1, geometry: once}
"""

QUARTER_TURN = [0.5**0.5, 0, 0, 0.5**0.5]


@pytest.fixture(scope="module")
def scene(module_pumice):
    """Frame n has n chips, in falling order of id. Chip i has radius i / 10, and its tip, once along x, is along y."""
    folder = module_pumice.run(SCENE, ranks=3).folder
    for number in range(4):
        ids = np.arange(number, 0, -1)
        places = {"position": np.outer(ids, [1, 2, number]), "velocity": np.outer(ids, [0, 0, 10])}
        write_debris(
            folder, number, id=ids, **places, radius=ids / 10, orientation=np.outer(ids > 0, QUARTER_TURN), age=ids / 4
        )
    return folder


@pytest.fixture(scope="module")
def stream(module_pumice):
    return module_pumice.run(STREAM).folder


def assert_is_the_box(points, time):
    angle = np.radians(30) + 2 * time
    axes = [[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]]
    local = (np.array(points) - [1 + 4 * time, 2, 3 - time]) @ np.transpose(axes)
    assert np.abs(local) == pytest.approx(np.tile([0.2, 0.3, 0.4], (len(local), 1)), abs=1e-5)
    assert len(np.unique(np.sign(local), axis=0)) == 8


def area_and_volume(corners):
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return np.linalg.norm(normals, axis=1).sum() / 2, (normals * corners[:, 0]).sum() / 6


def read_vdb(path):
    grids, metadata = vdb.library().readAll(str(path))
    return {grid.name: grid for grid in grids}, metadata


def value_at(grid, place):
    index = grid.transform.worldToIndex(place)
    assert index == pytest.approx(np.rint(index), abs=1e-9), "it should be a voxel's centre"
    return grid.getConstAccessor().getValue(tuple(round(i) for i in index))


def read_usd(pumice, folder, times):
    reader, path = Path(__file__).with_name("read_with_usd.py"), folder / "export/usd/scene.usda"
    read = json.loads(pumice.execute(sys.executable, "-B", reader, path, *times, env={"PYTHONPATH": USD_PATH}))
    assert read["faults"] == [] and read["units"] == ["Z", 1]
    return read


@needs_vdb
def test_volumes_are_sparse_and_in_their_places(pumice, scene):
    assert pumice.call("export", scene, "--format", "vdb", ranks=2).count("Wrote") == 1
    grids, metadata = read_vdb(scene / "export/vdb/grid_00003.vdb")
    assert metadata["time"] == 0.25 and set(grids) == {"density", "temperature", "velocity", "pressure", "solid"}
    density, temperature = grids["density"], grids["temperature"]
    assert density.gridClass == "fog volume" and density.transform.voxelSize() == pytest.approx((0.125, 0.1, 0.25))
    assert value_at(density, (-8.0625, 2.35, 4.625)) == pytest.approx(1 + 2.35 + 46.25)
    assert [grids[name].activeVoxelCount() for name in ("density", "temperature", "solid")] == [8 * 10 * 8, 24 * 10, 0]
    assert [value_at(temperature, (-6.0625, 2.95, z)) for z in (4.625, 4.875)] == [300, 400]

    export(scene, "vdb", frames="-1", fields="smoke", threshold=0)
    assert [path.name for path in scene.glob("export/vdb/*.vdb")] == ["grid_00003.vdb"]
    (density,) = read_vdb(scene / "export/vdb/grid_00003.vdb")[0].values()
    values = np.zeros((24, 10, 8), np.float32)
    density.copyToArray(values)
    assert np.array_equal(values.T, Run(scene).grid()["smoke"])


@needs_vdb
def test_a_thinned_2d_volume_keeps_its_places_and_its_velocity(stream):
    grids, _ = read_vdb(export(stream, "vdb") / "grid_00000.vdb")
    assert value_at(grids["velocity"], (1.125, 0.3125, 0)) == pytest.approx((1, -2, 0))
    assert value_at(grids["density"], (1.125, 0.3125, 0)) == pytest.approx(1.125 + 3.125)
    assert grids["density"].evalActiveVoxelDim() == (4, 4, 1)


@needs_vdb
def test_a_volume_that_is_cut_short_is_noticed(stream):
    size = (export(stream, "vdb", frames="0") / "grid_00000.vdb").stat().st_size
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (100, size // 2, size - 1):
        with pytest.raises(OSError, match="cut short"), contextlib.ExitStack() as stack:
            stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            export(stream, "vdb", frames="0")
        assert not list(stream.glob("export/vdb/grid*"))


@needs_vdb
@needs_usd
def test_a_scene_has_geometry_once_and_moves_it(pumice, scene, monkeypatch):
    monkeypatch.setattr(usd, "POSES_AT_ONCE", 12)
    export(scene, "vdb")
    export(scene, "usd")
    times = [*TIMES, 0.13]
    read = read_usd(pumice, scene, times)
    assert read["codes"] == [0, 2.5]
    box, *others = read["bodies"].values()
    assert (box["group"], box["samples"], box["subsets"]) == (NAME, [0, 4], {})
    for time, points in zip(times, box["world"]):
        assert_is_the_box(points, time)

    def faces(body, subset=None):
        corners = np.array(body["world"][3])[np.reshape(body["corners"], (-1, 3))]
        return corners[body["subsets"][subset]] if subset else corners

    slab = [body for body in others if body["group"] == "slab"]
    assert sum(area_and_volume(faces(piece))[1] for piece in slab) == pytest.approx(1 * 2 * 3, rel=1e-5)
    assert area_and_volume(np.vstack([faces(piece, "plain") for piece in slab])) == pytest.approx((22, 6), rel=1e-5)
    assert len(slab) == 5 and all(piece["subsets"]["inner"] for piece in slab)
    wall = [body for body in others if body["group"] == "wall"]
    assert {body["material"] for body in wall} == {"brick", "mortar"} and all(b["samples"] == [0, 0] for b in wall)

    for number, (chips, gas) in enumerate(zip(read["debris"][:4], read["gas"])):
        ids = np.arange(1, number + 1)
        assert chips["ids"] == list(ids) and chips["ages"] == list(ids / 4)
        assert np.reshape(chips["tips"], (-1, 3)) == pytest.approx(np.outer(ids, [1, 2.1, number]), abs=1e-3)
        assert chips["velocities"] == np.outer(ids, [0, 0, 10]).tolist()
        assert gas["files"]["density"] == gas["files"]["velocity"] == str(scene / f"export/vdb/grid_0000{number}.vdb")
        assert gas["extent"] == [[-9, 2, 3], [-6, 3, 5]]


@needs_vdb
@needs_usd
def test_a_shot_with_debris_a_grid_that_follows_and_geometry_stored_once(pumice):
    folder = pumice.run(SHOT, ranks=2).folder
    first, last = (read_vdb(export(folder, "vdb") / f"grid_0000{number}.vdb")[0] for number in (0, 2))
    assert [value_at(last["density"], (x, 1.125, 0.875)) for x in (10.875, 14.125, 17.125)] == [2, 0, 1]
    for grids in (first, last):
        assert value_at(grids["rest"], (17.125, 1.125, 0.875)) == pytest.approx((17.125, 1.125, 0.875))
    assert (last["rest"].vectorType, last["velocity"].vectorType) == ("invariant", "contravariant relative")

    export(folder, "usd")
    read = read_usd(pumice, folder, [0, 0.2])
    assert read["gas"][0]["extent"][0][0] > 14 and read["gas"][1]["extent"][0][0] == 10
    corners = np.vstack([body["world"][1] for body in read["bodies"].values()])
    assert [*corners.min(axis=0), *corners.max(axis=0)] == pytest.approx([-1.2, 1.5, -0.5, 1.2, 2.5, 0.5])
    none, chips = read["debris"]
    assert none["ids"] == [] and len(set(chips["ids"])) == len(chips["tips"]) == 2 * 50
    assert (np.abs(np.array(chips["tips"]) - [0, 2, 0]) < [0.22, 0.52, 0.52]).all()
    assert np.array(chips["velocities"])[:, 1] == pytest.approx(10)
    stored = Run(folder).debris()
    tips = stored["position"] + rotate(stored["orientation"], np.outer(stored["radius"], [1, 0, 0]))
    assert np.array(chips["tips"]) == pytest.approx(tips, abs=1e-4)


@needs_usd
def test_particles_are_points_on_request(pumice, stream):
    export(stream, "usd", views="particles")
    first, last = read_usd(pumice, stream, [0, 0.1])["particles"]
    moved = (np.array(last["points"]) - first["points"])[:, :2] % [2, 1]
    assert len(moved) > 30 and moved == pytest.approx(np.tile([0.1, 0.8], (len(moved), 1)), abs=1e-5)
    assert first["smoke"] == pytest.approx(np.array(first["points"]) @ [1, 10, 0], abs=1e-5)


def test_names_that_usd_cannot_have_stay_apart():
    assert usda.identifiers(["a b", "a_b", "a-b", "1", "é", "ü"]) == ["a_b_", "a_b", "a_b__", "_1", "__", "___"]


def read_obj(path):
    """The corners of the triangles of each group."""
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOGeometry import vtkOBJReader

    reader = vtkOBJReader()
    reader.SetFileName(str(path))
    reader.Update()
    mesh = reader.GetOutput()
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    corners = vtk_to_numpy(mesh.GetPoints().GetData()).astype(float)[triangles]
    groups = vtk_to_numpy(mesh.GetCellData().GetArray("GroupIds"))
    names = [unquote(line.split()[1]) for line in path.read_text("utf-8").splitlines() if line.startswith("g ")]
    return {name: corners[groups == group] for name, group in zip(names, np.unique(groups), strict=True)}


@needs("vtkmodules")
def test_obj_files_have_a_group_for_each_body(pumice, scene):
    folder = export(scene, "obj")
    for number, time in enumerate(TIMES):
        groups = read_obj(folder / f"bodies_0000{number}.obj")
        assert_is_the_box(groups[f"{NAME}_0"].reshape(-1, 3), time)
        volumes = [area_and_volume(corners)[1] for name, corners in groups.items() if name.startswith("slab_")]
        assert len(volumes) == 5 and sum(volumes) == pytest.approx(6, rel=1e-5)
    chips = read_obj(folder / "debris_00002.obj")["debris"]
    assert area_and_volume(chips)[1] == pytest.approx(4 / 3 * 0.8 * 0.6 * (0.1**3 + 0.2**3), rel=1e-4)
    assert chips.max(axis=(0, 1)) == pytest.approx([2.16, 4.2, 4.12])
    assert "usemtl inner" in (folder / "bodies_00000.obj").read_text("utf-8")

    alone = export(pumice.run(SCENE, "output.views=[bodies]").folder, "obj")
    assert (alone / "bodies_00003.obj").read_bytes() == (folder / "bodies_00003.obj").read_bytes()


def test_poses_are_turned_into_tracks_without_holding_them_all(pumice, monkeypatch):
    deck = "time: {steps: 19, dt: 0.1}\noutput: {every: 0.1}\n"
    deck += "bodies: {a: {shape: {box: [1, 1, 1]}, repeat: [1000, 1, 1], position: [2*i, 0, 0], velocity: [0, 1, 0]}}"
    footage = Footage(pumice.run(deck).folder)
    monkeypatch.setattr(usd, "POSES_AT_ONCE", 3000)
    with (pumice.folder / "scratch").open("w+b") as scratch:
        tracemalloc.start()
        tracks = usd.Tracks(footage, np.arange(1000), scratch)
        ends = np.array([tracks.of(body)[-1, :2].copy() for body in range(0, 1000, 37)])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert ends == pytest.approx(np.array([[2 * body, 1.9] for body in range(0, 1000, 37)]))
    assert peak < 20 * 1000 * 7 * 8 / 2


def test_frames_are_chosen_with_both_ends():
    choices = {"3": [3], "-1": [9], "7:": [7, 8, 9], ":-9": [0, 1], "2:8:3": [2, 5, 8], "::5": [0, 5], "0": [0]}
    assert {choice: choose_frames(list(range(10)), choice) for choice in choices} == choices
    for choice in ("10", "5:2", "1:2:0", "a", "1,2"):
        with pytest.raises(Refusal, match="--frames"):
            choose_frames(list(range(10)), choice)


def test_the_care_of_the_folder(pumice, scene, capsys):
    folder = shutil.copytree(scene, pumice.folder / "copy", ignore=shutil.ignore_patterns("export"))
    (folder / "summary.json").unlink()
    (folder / "frames/debris_00003.hdf").unlink()  # killed while it wrote the last frame
    mine = pumice.write("copy/export/obj/bodies_00001.obj", "mine")
    assert "was not written by pumice" in pumice.call("export", folder, "--format", "obj", status=2)
    mine = mine.rename(mine.with_name("mine.obj"))
    assert len(list(export(folder, "obj").glob("bodies_*"))) == 3 and capsys.readouterr().err == ""
    export(folder, "usd")
    assert "export with --format vdb first" in capsys.readouterr().err

    with h5py.File(folder / "frames/debris_00002.hdf", "r+") as file:
        del file["VTKHDF/PointData/radius"]
    (folder / "frames/bodies_00001.hdf").write_text("cut short")
    for frames, fault in (("1", "bodies_00001.hdf"), ("2", "debris_00002.hdf.* no array 'radius'")):
        with pytest.raises(Refusal, match=f"cannot read .*{fault}"):
            export(folder, "obj", frames=frames)
    shutil.rmtree(folder / "frames")
    pumice.run(SCENE, "output=null", "time.end=0.05", "--force", out=folder)
    assert list((folder / "export").rglob("*")) == [mine.parent, mine]
    with pytest.raises(Refusal, match="has no frames; run the deck again"):
        export(folder, "obj")


def test_bad_requests_are_refused(pumice, stream):
    for kind, options, message in [
        (None, {}, "needs a format"),
        ("abc", {}, "no format abc"),
        ("obj", {}, "ask for --views particles"),
        ("obj", {"views": "grid"}, "choose from particles"),
        ("usd", {"fields": "smoke"}, "only to --format vdb"),
    ]:
        with pytest.raises(Refusal, match=message):
            export(stream, kind, **options)
    assert "takes one folder" in pumice.call("export", "--format", "obj", status=2)
    for name in ("openvdb", "pyopenvdb"):
        pumice.write(f"hiding/{name}.py", "raise ImportError")
    hidden = {"PUMICE_PYTHON": sys.executable, "PYTHONPATH": str(pumice.folder / "hiding")}
    text = pumice.call("export", stream, "--format", "vdb", status=2, env=hidden)
    assert "lacks OpenVDB\n" in text and "python3-openvdb" in text


@needs_usd
def test_a_liquids_mesh_changes_from_frame_to_frame(pumice):
    deck = """
time: {end: 0.25, dt: 0.01}
domain: {upper: [1, 1, 1], cells: [12, 12, 12]}
liquid: {fill: x < 0.5 && z < 0.5, surface: {}}
output: {every: 0.25, views: [surface]}
"""
    folder = pumice.run(deck).folder
    export(folder, "usd")
    for frame, read in enumerate(read_usd(pumice, folder, [0, 0.25])["surface"]):
        mesh = Run(folder).liquid_surface(frame)
        assert np.array_equal(np.float32(read["points"])[read["corners"]], mesh.points[mesh.triangles.ravel()])
