"""`pvpython read_with_paraview.py OUT.pickle INDEX...` saves what ParaView shows of each index, at every time."""

import pickle
import sys

from paraview import servermanager
from pumice_insitu.startup import load_simple
from vtkmodules.util.numpy_support import vtk_to_numpy

simple = load_simple()


def arrays(data):
    return {data.GetArrayName(i): vtk_to_numpy(data.GetArray(i)).copy() for i in range(data.GetNumberOfArrays())}


def read_frame(reader, source, time):
    reader.UpdatePipeline(time)
    source.UpdatePipeline(time)
    information = reader.GetDataInformation()
    frame = {"time": time, "cell_count": information.GetNumberOfCells(), "bounds": information.GetBounds()}
    if frame["cell_count"]:
        data = servermanager.Fetch(source)
        cells = data.GetPolys() if data.GetNumberOfPolys() else data.GetVerts()
        frame["points"] = vtk_to_numpy(data.GetPoints().GetData()).copy()
        frame["corners"] = vtk_to_numpy(cells.GetConnectivityArray()).copy()
        frame["on_points"], frame["on_cells"] = arrays(data.GetPointData()), arrays(data.GetCellData())
    return frame


def read_series(index):
    """As polygonal data, the only kind that ParaView 5.11 fetches from all ranks; a grid's cells become points."""
    is_grid = index.endswith(".xmf")
    reader = simple.XDMFReader(FileNames=[index]) if is_grid else simple.OpenDataFile(index)
    source = simple.CellCenters(Input=reader, VertexCells=True) if is_grid else simple.ExtractSurface(Input=reader)
    source.UpdatePipeline()
    if source.GetDataInformation().IsCompositeDataSet():  # its frames differ in size
        source = simple.ExtractSurface(Input=simple.MergeBlocks(Input=source, MergePoints=False))
    return [read_frame(reader, source, time) for time in reader.TimestepValues]


if __name__ == "__main__":
    series = [read_series(index) for index in sys.argv[2:]]
    with open(sys.argv[1], "wb") as file:
        pickle.dump(series, file)
