"""Catalyst with a display: the built-in picture, and a script from ParaView's own exporter."""

import shutil

import numpy as np
import pytest
from conftest import needs_paraview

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


def pixels(path):
    """Indexed [row from the bottom, column, colour]."""
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOImage import vtkPNGReader

    image = read(vtkPNGReader(), path)
    return vtk_to_numpy(image.GetPointData().GetScalars()).reshape(*image.GetDimensions()[1::-1], -1).astype(int)


def pictures(result):
    assert "warning: insitu" not in result.text
    return [pixels(path) for path in sorted((result.folder / "insitu").glob("picture_?????.png"))]


def is_red(picture):
    return picture[..., 0] > picture[..., 2] + 20


def is_smoke(picture):
    return (picture.min(axis=2) > 130)[:-20]  # below the caption


def height(mask):
    return np.nonzero(mask)[0].mean()


def test_the_picture_shows_smoke_and_bodies_without_seams(pumice):
    one, three = (pictures(pumice.run(SCENE, ranks=ranks, display=True)) for ranks in (1, 3))
    assert [picture.shape for picture in three] == [(240, 320, 3)] * 2
    assert is_smoke(three[0]).sum() > 1000 and is_red(three[0]).sum() > 500
    assert height(is_red(three[1])) < height(is_red(three[0])) - 15
    for alone, shared in zip(one, three):
        gap = np.abs(alone - shared).max(axis=2)
        # ParaView smooths a body's outline before it draws the smoke on one rank, and afterwards on several.
        shifted = [np.roll(is_red(alone), (i, j), (0, 1)) for i in range(-3, 4) for j in range(-3, 4)]
        outline = np.any(shifted, axis=0) & ~np.all(shifted, axis=0)
        assert gap[~outline].max() <= 8


def test_the_picture_shows_bodies_alone(pumice):
    ground = "bodies.ground={shape: {plane: [0, 0, 1]}}"
    before, after = pictures(pumice.run(SCENE, "gas=null", "domain=null", ground, ranks=2, display=True))
    assert is_red(before).sum() > 500
    assert height(is_red(after)) < height(is_red(before)) - 15


def test_the_picture_in_2d_is_a_map_of_the_domain(pumice):
    flat = ["domain={upper: [1, 1], cells: [40, 40]}", "gas.initial.smoke=(y < 0.5)*(x < 0.75)", "bodies=null"]
    picture = pictures(pumice.run(SCENE, *flat, ranks=3, display=True))[0]
    white = is_smoke(picture[:, :262])  # left of the colour bar
    wide, high = white.sum(axis=1).max(), white.sum(axis=0).max()
    assert wide / high == pytest.approx(1.5, rel=0.03) and white.sum() > 0.98 * wide * high
    assert height(white) < 100


@pytest.mark.skipif(not shutil.which("pvpython"), reason="no pvpython")
def test_an_exported_script_runs_on_the_live_data(pumice):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLPImageDataReader, vtkXMLPPolyDataReader

    earlier = pumice.run(SCENE, "insitu=null", "output={every: 1}", "time.steps=1", "gas.initial.smoke=x")
    pumice.execute("pvpython", pumice.write("export.py", EXPORT), earlier.folder, display=True)
    live = ["insitu={every: 0.2, script: exported.py}", "output={every: 0.2, precision: double}"]
    result = pumice.run(SCENE, *live, ranks=2, display=True)
    assert "warning: insitu" not in result.text
    extracts = result.folder / "insitu"

    contour = read(vtkXMLPPolyDataReader(), extracts / "contour_0.pvtp")
    radii = np.linalg.norm(vtk_to_numpy(contour.GetPoints().GetData()) - [0.5, 0.5, 0.55], axis=1)
    assert radii == pytest.approx(0.2, abs=0.01)
    grid = read(vtkXMLPImageDataReader(), extracts / "grid_2.pvti")
    assert np.array_equal(vtk_to_numpy(grid.GetCellData().GetArray("smoke")), result.field("smoke").ravel())
    before, after = (pixels(extracts / f"view_{step}.png") for step in (0, 2))
    assert (before[..., 1] > before[..., 2] + 60).sum() > 500
    assert height(is_red(after)) < height(is_red(before)) - 10


def test_pictures_go_on_after_a_restart(pumice):
    """The smoke fades, and its colours still go by the densest that it has been."""
    words = ("gas.diffusivity.smoke=0.3", "checkpoint={}", "domain.cells=[12,12,12]", "--restart")
    straight = pictures(pumice.run(SCENE, *words, display=True))
    first = pumice.run(SCENE, *words, "time.steps=1", display=True)
    resumed = pictures(pumice.run(SCENE, *words, out=first.folder, display=True))
    assert len(resumed) == len(straight) == 2 and np.abs(resumed[1] - straight[1]).mean() < 0.1
