"""Reads the results of pumice runs and studies as NumPy arrays.

import pumice

run = pumice.Run("out")
print(run.diagnostics["kinetic_energy"][-1], run.grid(time=0.5)["smoke"].max())
"""

from .analysis import Spectrum, energy_spectrum, face_velocities, particle_noise
from .formats import FORMAT_VERSION, FormatError
from .frames import Grid, Mesh, Surface, Table, Volume
from .run import Run
from .study import Member, Study

__all__ = [
    "FORMAT_VERSION",
    "FormatError",
    "Grid",
    "Member",
    "Mesh",
    "Run",
    "Spectrum",
    "Study",
    "Surface",
    "Table",
    "Volume",
    "energy_spectrum",
    "face_velocities",
    "particle_noise",
]
