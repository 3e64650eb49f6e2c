"""`pvpython read_volume_with_paraview.py OUT.json INDEX` saves each time, and the smoke's integral and centre then."""

import json
import sys

import numpy as np
from paraview import servermanager, simple
from vtkmodules.util.numpy_support import vtk_to_numpy

reader = simple.OpenDataFile(sys.argv[2])
voxels = simple.Threshold(Input=reader, Scalars=["CELLS", "smoke"], LowerThreshold=0, UpperThreshold=2)
merged = simple.MergeBlocks(Input=voxels, MergePoints=False)
centres, seen = simple.CellCenters(Input=simple.CellSize(Input=merged)), []
for time in reader.TimestepValues:
    centres.UpdatePipeline(time)
    data = servermanager.Fetch(centres)
    smoke, volumes = (vtk_to_numpy(data.GetPointData().GetArray(name)) for name in ("smoke", "Volume"))
    centre = np.average(vtk_to_numpy(data.GetPoints().GetData()), axis=0, weights=smoke * volumes)
    seen.append([time, smoke @ volumes, *centre])
with open(sys.argv[1], "w") as file:
    json.dump(seen, file)
