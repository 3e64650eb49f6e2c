"""Forces in the rigid solver. tests/unit/test_forces.c has their laws."""

import math

import numpy as np
import pytest

G = 9.81

YARD = """
time: {end: 3, dt: 0.5}
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  sleeper: {shape: {box: [0.2, 0.2, 0.2]}, position: [0, 0, 0.1]}
  slider: {shape: {box: [0.2, 0.2, 0.2]}, position: [0, 2, 0.1], friction: 0.15}
  shot: {shape: {sphere: 0.1}, position: [0, 4, 0.1]}
  feather: {shape: {sphere: 0.1}, position: [0, 6, 9], spin: [0, 0, 5]}
  slab: {shape: {box: [1, 1, 0.4]}, position: [0, 9, 99], fracture: {pieces: 4}, glue: {strength: 1e7}}
forces:
  lift: {type: antigravity, share: 1.2, during: [2.1, 9], bodies: [sleeper]}
  push: {force: [5*mass, 0, 0], bodies: [slider]}
  charge: {type: blast, centre: [0, 4, 0], radius: 9, impulse: 2000, during: [2.2, 2.2001], bodies: [shot]}
  air: {type: drag, rate: 1000, spin_rate: 1, bodies: [feather]}
  wind: {acceleration: [2, 0, 0], bodies: [slab]}
probes:
  sleeper: {body: sleeper, value: z - 0.1}
  slider: {body: slider, value: u}
  shot: {body: shot, value: w}
  feather: {body: feather, value: w}
  twirl: {body: feather, value: wz}
  slab: {body: slab, value: u}
"""


@pytest.mark.parametrize("dt", [0.5, 1 / 170])
def test_forces_act_alike_at_any_step(pumice, dt):
    last = {name: column[-1] for name, column in pumice.run(YARD, f"time.dt={dt}").columns().items()}
    assert last["sleeper"] == pytest.approx(0.2 * G * 0.9**2 / 2, rel=0.01)
    assert last["slider"] == pytest.approx(3 * (5 - 0.3 * G), rel=2e-3)
    assert last["shot"] == pytest.approx(2000 * 0.75 / (1000 * 0.1) - 0.8 * G, rel=1e-3)
    assert last["feather"] == pytest.approx(-G / 1000, rel=1e-9)
    assert last["twirl"] == pytest.approx(5 * math.exp(-3), rel=1e-9)
    assert last["slab"] == pytest.approx(6, rel=1e-9)


def test_a_rising_force_breaks_glue_at_its_strength(pumice):
    result = pumice.run("""
time: {end: 1, dt: 0.01}
gravity: [0, 0, 0]
bodies:
  ground: {shape: {plane: [0, 0, 1]}}
  block: {shape: {box: [0.5, 0.5, 0.5]}, position: [0, 0, 0.25], glue: {strength: 1e4, impact_time: 1e-3, to: [ground]}}
forces:
  pull: {force: [0, 0, 4000*t]}
""").columns()
    assert result["time"][np.argmin(result["bonds"])] == pytest.approx(1e4 * 0.25 / 4000, abs=0.011)
