"""Catalyst with a display: the built-in picture, and a script from ParaView's own exporter."""

import json
import shutil

import numpy as np
import pytest
import yaml
from conftest import needs_paraview
from pictures import (
    GLOWING,
    PARTING,
    POOL,
    assert_shows_debris,
    assert_shows_glow,
    assert_shows_pool,
    height,
    is_red,
    is_smoke,
    pixels,
)
from studies import run_together

pytestmark = [needs_paraview, pytest.mark.skipif(not shutil.which("xvfb-run"), reason="no xvfb-run")]

# The smoke crosses every border between ranks. The ball is in front of it, and falls.
SCENE = """
time: {steps: 2, dt: 0.1}
domain: {upper: [1, 1, 1], cells: [24, 24, 24]}
gas:
  initial: {smoke: "max(0, 1 - 3*sqrt((x - 0.5)^2 + (y - 0.5)^2 + (z - 0.55)^2))"}
bodies:
  ball: {shape: {sphere: 0.12}, position: [0.75, 0.15, 0.6]}
insitu: {every: 0.2, parameters: {width: 320, height: 240}}
"""

# What File > Save Catalyst State does, with a run's files open.
EXPORT = """
import sys
from paraview import catalyst
from paraview.detail.catalyst_export import save_catalyst_state
from paraview.simple import *

grid = XDMFReader(registrationName="grid.xmf", FileNames=[sys.argv[1] + "/grid.xmf"])
bodies = OpenDataFile(sys.argv[1] + "/bodies.hdf.series")
RenameSource("bodies.hdf.series", bodies)
contour = Contour(Input=CellDatatoPointData(Input=grid), ContourBy=["POINTS", "smoke"], Isosurfaces=[0.4])
view = CreateView("RenderView")
Show(contour, view, DiffuseColor=[0, 1, 0], ColorArrayName=["POINTS", ""])
Show(bodies, view, DiffuseColor=[1, 0, 0], ColorArrayName=["POINTS", ""])
view.CameraPosition, view.CameraFocalPoint, view.CameraViewUp = [0.5, -2, 0.5], [0.5, 0.5, 0.5], [0, 0, 1]
picture = CreateExtractor("PNG", view)
picture.Writer.FileName, picture.Writer.ImageResolution = "view_{timestep}.png", [200, 150]
CreateExtractor("VTP", contour).Writer.FileName = "contour_{timestep}.pvtp"
CreateExtractor("VTI", grid).Writer.FileName = "grid_{timestep}.pvti"
save_catalyst_state("exported.py", catalyst.Options())
"""


def read(reader, path):
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def pictures(result):
    assert "warning: insitu" not in result.text
    return [pixels(path) for path in sorted((result.folder / "insitu").glob("picture_?????.png"))]


# With a volume in the view, ParaView cuts all surfaces up between the ranks.
IN_CLEAR_AIR = {
    "gravity": [0, 0, 0],
    "domain": {"lower": [-1.7, -1, -1], "upper": [2.7, 1, 1], "cells": [18, 8, 8], "boundary": {"all": "open"}},
    "gas": {},
    "insitu": {
        "every": 0.2,
        "parameters": {"field": "smoke", "width": 160, "height": 120, "azimuth": -90, "elevation": 0},
    },
}

FADING = {
    "domain": {"upper": [1, 1, 1], "cells": [12, 12, 12]},
    "gas": {**yaml.safe_load(SCENE)["gas"], "diffusivity": {"smoke": 0.3}},
    "checkpoint": {},
    "insitu": {"every": 0.2, "parameters": {"width": 120, "height": 90}},
}


@pytest.fixture(scope="module")
def alone(module_pumice):
    decks = {"scene": (SCENE, {}), "straight": (SCENE, FADING)}
    for name in ("sharp", "quick"):
        near = {"width": 320, "height": 240, "zoom": 2, "sharp": name == "sharp"}
        decks[name] = (SCENE, {"insitu": {"every": 1, "parameters": near}, "time": {"steps": 0, "dt": 0.1}})
    decks["first"] = (SCENE, {**FADING, "time": {"steps": 1, "dt": 0.1}})
    return run_together(module_pumice, decks, out="alone", display=True, timeout=300)


@pytest.fixture(scope="module")
def shared(module_pumice):
    side = {"width": 320, "height": 240, "azimuth": -90, "elevation": 0}
    bodies = {**yaml.safe_load(SCENE)["bodies"], "ground": {"shape": {"plane": [0, 0, 1]}}}
    flat = {"domain": {"upper": [1, 1], "cells": [40, 40]}, "gas": {"initial": {"smoke": "(y < 0.5)*(x < 0.75)"}}}
    decks = {
        "scene": (SCENE, {}),
        "bodies": (SCENE, {"gas": None, "domain": None, "bodies": bodies}),
        "flat": (SCENE, {**flat, "bodies": None, "time": {"steps": 0, "dt": 0.1}}),
        "debris": (SCENE, PARTING | IN_CLEAR_AIR),
        "pool": (SCENE, POOL | {"insitu": {"every": 1, "parameters": side}}),
        "fire": (SCENE, GLOWING | {"insitu": IN_CLEAR_AIR["insitu"]}),
    }
    if shutil.which("pvpython"):
        earlier = module_pumice.run(SCENE, "insitu=null", "output={every: 1}", "time.steps=1", "gas.initial.smoke=x")
        module_pumice.execute("pvpython", module_pumice.write("export.py", EXPORT), earlier.folder, display=True)
        live = {"insitu": {"every": 0.2, "script": "exported.py"}, "output": {"every": 0.2, "precision": "double"}}
        decks["exported"] = (SCENE, live)
    return run_together(module_pumice, decks, out="shared", ranks=3, display=True, timeout=300)


def test_the_picture_shows_smoke_and_bodies_without_seams(alone, shared):
    one, three = pictures(alone["scene"]), pictures(shared["scene"])
    assert [picture.shape for picture in three] == [(240, 320, 3)] * 2
    assert is_smoke(three[0]).sum() > 1000 and is_red(three[0]).sum() > 500
    assert height(is_red(three[1])) < height(is_red(three[0])) - 15
    for whole, joined in zip(one, three):
        gap = np.abs(whole - joined).max(axis=2)
        # ParaView smooths a body's outline before it draws the smoke on one rank, and afterwards on several.
        shifted = [np.roll(is_red(whole), (i, j), (0, 1)) for i in range(-3, 4) for j in range(-3, 4)]
        outline = np.any(shifted, axis=0) & ~np.all(shifted, axis=0)
        assert gap[~outline].max() <= 8


def test_fewer_rays_give_nearly_the_same_picture(alone):
    sharp, quick = pictures(alone["sharp"])[0], pictures(alone["quick"])[0]
    assert 0 < np.abs(sharp - quick).mean() < 1


def test_the_picture_shows_bodies_alone(shared):
    before, after = pictures(shared["bodies"])
    assert is_red(before).sum() > 500
    assert height(is_red(after)) < height(is_red(before)) - 15


def test_the_picture_shows_the_debris_of_all_ranks(shared):
    assert_shows_debris(pictures(shared["debris"])[1])


def test_the_picture_shows_fire_by_its_temperature(shared):
    for picture in pictures(shared["fire"]):
        assert_shows_glow(picture)


def test_the_picture_shows_a_liquids_mesh_from_all_ranks(shared):
    assert_shows_pool(pictures(shared["pool"])[0])


def test_the_picture_in_2d_is_a_map_of_the_domain(shared):
    picture = pictures(shared["flat"])[0]
    white = is_smoke(picture[:, :262])  # left of the colour bar
    wide, high = white.sum(axis=1).max(), white.sum(axis=0).max()
    assert wide / high == pytest.approx(1.5, rel=0.03) and white.sum() > 0.98 * wide * high
    assert height(white) < 100


@pytest.mark.skipif(not shutil.which("pvpython"), reason="no pvpython")
def test_an_exported_script_runs_on_the_live_data(shared):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLPImageDataReader, vtkXMLPPolyDataReader

    result = shared["exported"]
    assert "warning: insitu" not in result.text
    extracts = result.folder / "insitu"

    contour = read(vtkXMLPPolyDataReader(), extracts / "contour_0.pvtp")
    contour.RemoveGhostCells()  # as ParaView does when it draws
    radii = np.linalg.norm(vtk_to_numpy(contour.GetPoints().GetData()) - [0.5, 0.5, 0.55], axis=1)
    assert radii == pytest.approx(0.2, abs=0.01)
    grid = read(vtkXMLPImageDataReader(), extracts / "grid_2.pvti")
    assert np.array_equal(vtk_to_numpy(grid.GetCellData().GetArray("smoke")), result.field("smoke").ravel())
    before, after = (pixels(extracts / f"view_{step}.png") for step in (0, 2))
    assert (before[..., 1] > before[..., 2] + 60).sum() > 500
    assert height(is_red(after)) < height(is_red(before)) - 10


def test_pictures_go_on_after_a_restart(alone, pumice):
    """The smoke fades, and its colours still go by the densest that it has been."""
    words = (f"{name}={json.dumps(section)}" for name, section in FADING.items())
    straight = pictures(alone["straight"])
    resumed = pictures(pumice.run(SCENE, *words, "--restart", out=alone["first"].folder, display=True))
    assert len(resumed) == len(straight) == 2 and np.abs(resumed[1] - straight[1]).mean() < 0.1
