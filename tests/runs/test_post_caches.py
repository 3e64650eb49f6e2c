"""`pumice post` finds the pieces of a cache and their motion, however the files come."""

import numpy as np
import pytest
from caches import (
    FORMATS,
    FPS,
    G,
    box,
    furthest,
    hinging,
    joined,
    loose,
    moved,
    obj,
    parting,
    post,
    refused,
    rotation,
    tile,
    write_cache,
)
from mesh_files import channel, text_stl

TURN = np.array([0.3, -0.5, 0.4])


def tumbling(frame):
    """A wall of 2 by 2 cubes, of which two never part; then a flat tile and a U."""
    return [
        box(),
        box((1, 0, 0)),
        moved(box((0, 0, 1)), (0, 0.3 * frame, 0), frame * TURN),
        moved(box((1, 0, 1)), (0.1 * frame, 0, 0.2 * frame)),
        moved(tile((5, 0, 0)), (0, 0, -frame), -frame * TURN),
        moved(channel(), (8, 0, 0), (0, 0, frame * np.pi / 2), about=(1.5, 0.5, 0.9)),
    ]


def quaternion(turn):
    angle = np.linalg.norm(turn)
    return np.r_[np.cos(angle / 2), np.sin(angle / 2) * np.divide(turn, angle or 1)]


@pytest.mark.parametrize("kind", FORMATS)
def test_pieces_and_transforms_come_from_any_format(pumice, kind):
    count = 5 if kind.endswith("stl") else 6  # a fan does not cover the U
    result = post(pumice, write_cache(pumice, lambda frame: tumbling(frame)[:count], 8, kind), ranks=2)
    table = result.transforms()
    assert table.shape == (8, count, 7) and "warning" not in result.text
    for frame, rows in enumerate(table):
        centres = [(0, 0, 0), (1, 0, 0), (0, 0.3 * frame, 1), (1 + 0.1 * frame, 0, 1 + 0.2 * frame), (5, 0, -frame)]
        turns = frame * np.array([(0, 0, 0), (0, 0, 0), TURN, (0, 0, 0), -TURN, (0, 0, np.pi / 2)])
        assert rows[:, :3] == pytest.approx(np.array([*centres, (9.5, 0.5, 0.9)][:count]), abs=1e-6)
        assert rows[:, 3:] == pytest.approx(np.array([quaternion(turn) for turn in turns[:count]]), abs=1e-6)
    assert furthest(joined(tumbling(7)[:count])[0], result.frame(7).points) < 2e-6


@pytest.mark.parametrize("kind", ["loose.obj", "binary.stl"])
@pytest.mark.parametrize("piece", [box, tile])
@pytest.mark.parametrize("inside_out", [False, True])
def test_pieces_that_hinge_on_an_edge_are_told_apart(pumice, kind, piece, inside_out):
    def scene(frame):
        edge = (0.5, 0, 0.5 * (piece is box))
        meshes = [piece(), moved(piece((1, 0, 0)), turn=(0, -0.05 * frame, 0), about=edge)]
        return [(points, [face[:: -1 if inside_out else 1] for face in faces]) for points, faces in meshes]

    last = post(pumice, write_cache(pumice, scene, 5, kind)).transforms()[-1]
    assert last[:, 3:] == pytest.approx(np.array([quaternion((0, 0, 0)), quaternion((0, -0.2, 0))]), abs=1e-6)


def test_a_block_of_cubes_that_never_part_is_many_pieces(pumice):
    cubes = [box(centre) for centre in np.ndindex(3, 3, 3)]
    cache = write_cache(
        pumice, lambda frame: [moved(cube, turn=frame * TURN, about=(0, 0, 0)) for cube in cubes], 3, "binary.stl"
    )
    assert post(pumice, cache).transforms()[0, :, :3] == pytest.approx(np.array(list(np.ndindex(3, 3, 3))), abs=1e-6)


@pytest.mark.parametrize("place", [0, 6])
@pytest.mark.parametrize("inside_out", [False, True])
def test_a_ground_does_not_change_how_touching_pieces_are_sorted(pumice, place, inside_out):
    cubes = [box(centre) for centre in np.ndindex(3, 1, 2)]
    cubes.reverse()
    cubes.insert(place, (tile()[0] * 20 - (0, 0, 0.5), tile()[1]))
    meshes = [(points, [face[:: -1 if inside_out else 1] for face in faces]) for points, faces in cubes]
    centres = post(pumice, write_cache(pumice, lambda frame: meshes, 2, "binary.stl")).transforms()[0, :, :3]
    assert centres == pytest.approx(np.array([points.mean(axis=0) for points, _ in cubes]), abs=1e-6)


def test_solids_are_told_from_a_backdrop_whose_edges_they_share(pumice):
    floor = [tile((i, j, -0.5)) for i in range(-2, 4) for j in range(-2, 3)]
    back = [moved(tile((i, -2.5, k)), turn=(-np.pi / 2, 0, 0)) for i in range(-2, 4) for k in range(2)]
    cubes = [box(), box((1, 0, 0)), box((0, 0, 1))]
    result = post(pumice, write_cache(pumice, lambda frame: cubes + floor + back, 2, "binary.stl"))
    assert [len(faces) for faces in result.frame(0).pieces()] == [12, 12, 12, 84] and "warning" not in result.text


def test_touching_solids_of_opposite_windings_get_a_warning(pumice):
    cubes = [box(), (box((1, 0, 0))[0], [face[::-1] for face in box()[1]])]
    assert "may count as one" in post(pumice, write_cache(pumice, lambda frame: cubes, 2, "loose.obj")).text


@pytest.mark.parametrize("kind", ["obj", "binary.stl"])
@pytest.mark.parametrize("corner", [0, 1])
def test_a_face_without_area_ties_no_pieces_together(pumice, kind, corner):
    def scene(frame):
        still, (points, faces) = parting(frame)
        return [still, (points, [(corner,) * 3, *faces]), tile((0, 5, 0)), tile((1, 5, 0))]

    last = post(pumice, write_cache(pumice, scene, 6, kind)).transforms()[-1]
    assert last[:, 0] == pytest.approx([0, 1.5, 0.5], abs=1e-6)


def test_a_ground_whose_last_digit_flickers_is_scenery(pumice):
    cache = write_cache(pumice, lambda frame: [*parting(frame), box((0, 0, -1 + 1e-7 * (frame % 2)), (20, 20, 1))], 6)
    assert "3 pieces, 1 of them scenery" in post(pumice, cache).text


@pytest.mark.parametrize(
    "fall, said",
    [((0, -G, 0), "[0, -9.8, 0]"), ((0, 0, -100 * G), "[0, 0, -9.8e+02]"), ((0, 0, -0.9 * G), None)],
)
def test_pieces_that_fall_otherwise_than_by_the_default_gravity_are_noticed(pumice, fall, said):
    cache = write_cache(pumice, lambda frame: [box(np.multiply(fall, (frame / FPS) ** 2 / 2)), box((5, 0, 0))], 8)
    text = post(pumice, cache, "{reverse: {}}", ranks=2).text
    assert f"fall at about {said}" in text if said else "warning" not in text
    assert "warning" not in post(pumice, cache, "{reverse: {}}", "gravity=[0, 0, -1]").text


def test_libraries_are_found_and_what_is_left_out_is_said(pumice):
    cache = write_cache(pumice, parting, 2, write=lambda meshes: f"mtllib a b.mtl c.mtl\n{obj(joined(meshes))}l 1 2\n")
    libraries = [pumice.write(f"in/{name}.mtl", "") for name in ("a b", "c")]
    result = post(pumice, cache)
    assert all(f"mtllib {path}\n" in result.files()[0].read_text() for path in libraries)
    assert "its lines and points are left out" in result.text


def test_a_cavity_belongs_to_the_piece_round_it(pumice):
    cavity = box((0.5, 0, 0))[0], [face[::-1] for face in box()[1]]
    cache = write_cache(pumice, lambda frame: [moved(mesh, (frame, 0, 0)) for mesh in (box(size=(4, 2, 2)), cavity)], 2)
    assert post(pumice, cache).transforms()[:, :, 0] == pytest.approx(np.array([[-0.5 / 15], [1 - 0.5 / 15]]))


@pytest.mark.parametrize("digits", ["%.2f", "%.3f", "%.4g", "%.3e", "%r"])
@pytest.mark.parametrize("unshared", [False, True])
def test_few_digits_are_rounding_and_no_deformation(pumice, digits, unshared):
    def write(meshes):
        points, faces = (loose if unshared else tuple)(joined(meshes))
        return obj((points.round(3).tolist() if digits == "%r" else points, faces), digits)

    def scene(frame):
        return [moved(mesh, turn=TURN, about=(0, 0, 0)) for mesh in tumbling(frame)]

    table = post(pumice, write_cache(pumice, scene, 6, write=write)).transforms()
    assert table.shape == (6, 6, 7)
    assert table[-1, 2, 3:] == pytest.approx(quaternion(5 * rotation(TURN) @ TURN), abs=0.02)
    assert (table[:, :2] == table[0, :2]).all(), "pieces at rest do not jitter"


def test_a_cache_far_from_the_origin_keeps_its_digits(pumice):
    def scene(frame, growth=0):
        return [moved(box((1e6, -2e6, 0), size=(1 + growth * frame, 1, 1)), turn=frame * TURN)]

    result = post(pumice, write_cache(pumice, scene, 3))
    assert np.abs(result.frame(2).points - scene(2)[0][0]).max() < 2e-7
    assert "not rigid" in refused(pumice, write_cache(pumice, lambda frame: scene(frame, 0.01), 3))


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("wall_{}", 7),
        ("wall.{:04}", 998),
        ("{:02}", 97),
        ("shot2_v3_{}", 8),
        ("wall_{}", -3),
        ("wall-{}", 8),
        ("w{}_hi", 9),
    ],
)
def test_frames_go_by_their_numbers(pumice, name, first):
    cache = write_cache(pumice, lambda frame: [box((frame, 0, 0))], 5, name=name, first=first)
    result = post(pumice, cache, "", "fps=10")
    assert result.transforms()[:, 0, 0] == pytest.approx(range(5))
    assert result["time"] == pytest.approx(np.arange(5) / 10)
    assert [path.name for path in result.files()] == [f"post_{n:05}.obj" for n in range(5)]


def test_a_folder_of_files_is_a_cache_and_strays_are_named(pumice):
    write_cache(pumice, parting, 3)
    pumice.write("in/ground.obj", obj(box()))
    pumice.write("in/notes_7.txt", "")
    result = post(pumice, "in")
    assert len(result.files()) == 3 and "ground.obj has no number" in result.text


def test_every_other_frame_is_taken_with_a_warning(pumice):
    cache = write_cache(pumice, parting, 5)
    for frame in (1, 3):
        (pumice.folder / f"in/wall_{frame}.obj").unlink()
    assert "go up by 2" in post(pumice, cache).text


@pytest.mark.parametrize(("name", "gone"), [("wall_{}", "wall_10.obj"), ("wall_{:04}", "wall_0009.obj")])
def test_a_missing_frame_is_named(pumice, name, gone):
    cache = write_cache(pumice, parting, 6, name=name, first=7)
    (pumice.folder / "in" / gone).unlink()
    assert f"in/{gone} is missing" in refused(pumice, cache, ranks=2)


@pytest.mark.parametrize(
    ("extra", "fault"),
    [
        ("wall_01.obj", "wall_01.obj and wall_1.obj are the same frame"),
        ("roof_1.obj", "differ in more than their numbers"),
    ],
)
def test_a_pattern_must_pick_one_sequence(pumice, extra, fault):
    cache = write_cache(pumice, parting, 3)
    pumice.write(f"in/{extra}", obj(box()))
    assert fault in refused(pumice, cache)


@pytest.mark.parametrize(
    ("cache", "fault"), [("in/roof_*.obj", "no OBJ, PLY or STL file named roof_*.obj"), ("gone/*.obj", "cannot read")]
)
def test_a_pattern_without_files_is_refused(pumice, cache, fault):
    write_cache(pumice, parting, 2)
    assert fault in refused(pumice, cache, ranks=2)


@pytest.mark.parametrize("kind", ["obj", "binary.stl", "text.ply"])
@pytest.mark.parametrize("ranks", [1, 3])
def test_changed_topology_names_the_first_file_and_the_piece(pumice, kind, ranks):
    def scene(frame):
        middle = box((3, 0, 0), (1, 2, 3))
        return [box(), (middle[0], middle[1][: 6 - (frame >= 4)]), box((6, 0, frame))]

    line = refused(pumice, write_cache(pumice, scene, 7, kind), ranks=ranks)
    assert f"wall_4.{kind} changes the topology at piece 1 " in line and line.count("recipe.yaml:1: cache:") == 1


@pytest.mark.parametrize("kind", ["obj", "binary.stl"])
@pytest.mark.parametrize("size", [(1.01, 1, 1), (-1, 1, 1), (1.2, 1.2, 1.2)], ids=["stretched", "mirrored", "grown"])
def test_a_piece_that_is_not_rigid_is_named(pumice, kind, size):
    cache = write_cache(
        pumice, lambda frame: [box(), box((3, 0, 0)), box((6, 0, 0), size if frame >= 2 else (1, 1, 1))], 5, kind
    )
    line = refused(pumice, cache, ranks=3)
    assert f"wall_2.{kind}, piece 2 " in line and "is not rigid" in line and "`tolerance`" in line


def test_round_numbers_are_not_taken_for_few_digits(pumice):
    def scene(frame):
        return [box(size=(1 + 0.2 * (frame == 1),) * 3)]

    cache = write_cache(pumice, scene, 5, write=lambda meshes: obj(joined(meshes), "%g"))
    assert "wall_1.obj, piece 0 " in refused(pumice, cache)
    assert post(pumice, cache, "", "tolerance=0.18").transforms().shape == (5, 1, 7)


def test_a_piece_is_named_by_its_group(pumice):
    def write(meshes):
        return obj(joined(meshes)).replace("f 9 ", "g the roof\nf 9 ", 1)

    cache = write_cache(pumice, lambda frame: [box(), box((3, 0, 0), (1 + frame, 1, 1))], 2, write=write)
    assert "piece 1 (`the roof`, from face 7)" in refused(pumice, cache)


@pytest.mark.parametrize(
    ("content", "fault"), [("", "is empty"), ("v 0 0 nan\n", "line 1"), ("v 0 0 0\nf 1 2 3\n", "does not exist")]
)
def test_a_damaged_frame_is_named(pumice, content, fault):
    cache = write_cache(pumice, parting, 4)
    pumice.write("in/wall_3.obj", content)
    line = refused(pumice, cache, ranks=2)
    assert "wall_3.obj" in line and fault in line


def test_an_stl_files_solids_are_groups(pumice):
    def write(meshes):
        return "".join(
            text_stl(mesh).replace("a vertex or facet", name) for mesh, name in zip(meshes, ("Left", "Right"))
        )

    frame = post(pumice, write_cache(pumice, hinging, 2, "stl", write=write)).frame(1)
    assert [names["g"] for names in frame.names] == ["Left"] * 12 + ["Right"] * 12 and len(frame.points) == 16


@pytest.mark.parametrize("on_faces", [False, True])
def test_a_ply_files_normals_and_texture_places_survive(pumice, on_faces):
    def write(meshes):
        extra = "property list uchar float texcoord\n" * on_faces
        names = "".join(
            f"property float {name}\n" for name in ["x", "y", "z", "nx", "ny", "nz"] + ["s", "t"] * (not on_faces)
        )
        normal = np.cross(*np.diff(meshes[0][0][:3], axis=0))
        rows = [[*point, *normal, *[i, -i][: 2 * (not on_faces)]] for i, point in enumerate(meshes[0][0])]
        rows += [[4, 0, 1, 2, 3] + [8, 0, 0, 1, -1, 2, -2, 3, -3] * on_faces]
        header = (
            f"ply\nformat ascii 1.0\nelement vertex 4\n{names}element face 1\nproperty list uchar int vertex_index\n"
        )
        return f"{header}{extra}end_header\n" + "".join(" ".join(map(str, row)) + "\n" for row in rows)

    cache = write_cache(pumice, lambda frame: [moved(tile(), turn=frame * TURN)], 2, "ply", write=write)
    frame = post(pumice, cache).frame(1)
    assert frame.uvs[frame.corners[0][:, 1]].tolist() == [[i, -i] for i in range(4)]
    assert frame.normals == pytest.approx(np.tile(rotation(TURN)[:, 2], (4, 1)), abs=1e-6)


def test_a_landing_does_not_smear_the_velocities(pumice):
    def height(frame):
        return max(1 - G / 2 * (frame / FPS) ** 2, 0)

    cache = write_cache(pumice, lambda frame: [moved(box(), (0, 0, height(frame)), frame * TURN)], 16)
    result = post(pumice, cache, format="hdf")
    falling = [-G * frame / FPS * (height(frame) > 0) for frame in range(16)]
    errors = np.abs(result.track("velocity")[:, 0, 2] - falling)
    assert np.delete(errors, 10).max() < 1e-4 and errors[10] < G / FPS, "it lands between frames 10 and 11"
    assert result.track("spin")[:, 0] == pytest.approx(np.tile(FPS * TURN, (16, 1)), abs=1e-4)


RUN = """
time: {end: 0.25}
gravity: [0, 0, -2]
bodies:
  ground: {shape: {plane: [0, 0, 1]}, position: [0, 0, -5]}
  block:
    shape: {box: [1, 2, 3]}
    repeat: [3, 1, 1]
    position: [0, 5*i, 0]
    rotation: [0, 0, 30]
    velocity: [4, 0, 0]
    spin: [0, 0, 2]
output: {every: 0.1, geometry: once}
"""


def test_a_run_is_a_cache(pumice):
    run = pumice.run(RUN, ranks=2)
    result = post(pumice, run.folder, "", "fps=24", ranks=3)
    assert "fps: has no effect" in result.text and result["time"] == pytest.approx([0, 0.1, 0.2, 0.25])
    angle = 2 * np.arcsin(run.poses()[1, 6])
    wanted = [[1, 5 * i, -0.0625, *quaternion((0, 0, angle - np.pi / 6))] for i in range(3)]
    assert result.transforms()[-1, 1:] == pytest.approx(np.array(wanted), abs=1e-6)
    last = result.frame(-1)
    assert [names["g"] for names in last.names[::12]] == ["ground_0", "block_1", "block_2", "block_3"]
    assert furthest(moved(box(size=(1, 2, 3)), (1, 10, -0.0625), (0, 0, angle))[0], last.points) < 1e-6

    run.frames("bodies")[1].unlink()
    assert "frames/bodies_00001.hdf is missing" in refused(pumice, run.folder, ranks=2)


def test_a_run_that_is_no_cache_is_refused(pumice):
    assert "no frames of its bodies" in refused(pumice, pumice.run(RUN, "output=null").folder)
    flat = "time: {steps: 1, dt: 0.1}\ndomain: {upper: [1, 1], cells: [8, 8]}\ngas: {}\noutput: {every: 1}"
    assert "in 2D" in refused(pumice, pumice.run(flat).folder)
