"""The built-in picture: a Catalyst script that saves picture_NNNNN.png."""

from __future__ import annotations

from typing import Any

import numpy as np
from paraview import catalyst, simple

import pumice_insitu
from pumice_insitu.scene import DRAWN, Scene
from pumice_insitu.settings import read_settings

options = catalyst.Options()
shown = [name for name in pumice_insitu.channels() if name in DRAWN]
channels = {name: simple.TrivialProducer(registrationName=name) for name in shown}
scene = Scene(pumice_insitu.communicator(), read_settings(), channels, pumice_insitu.memory())
domain = np.array(pumice_insitu.domain())
scene.bottom = domain[0, 2] if domain.size else None
if "grid" in channels:
    scene.hold_still(domain, None)


def catalyst_execute(info: Any) -> None:
    scene.draw(info.time, f"picture_{pumice_insitu.call_number():05}.png")
