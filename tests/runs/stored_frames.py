"""Frames that a test writes by hand."""

import h5py
import numpy as np


def write_debris(folder, number, **arrays):
    """Beside the run's other files of that frame, and at their time."""
    with h5py.File(next(folder.glob(f"frames/[bg]*_{number:05}.hdf"))) as other:
        time = other.attrs["time"]
    with h5py.File(folder / f"frames/debris_{number:05}.hdf", "w") as file:
        file.attrs.update(time=time, format_version=1)
        for name, values in arrays.items():
            place = "VTKHDF/Points" if name == "position" else f"VTKHDF/PointData/{name}"
            file[place] = np.asarray(values, np.int64 if name == "id" else np.float32)
