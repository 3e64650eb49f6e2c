"""The commands of doc/wall-shot.md, taken from the page itself and run at a small size."""

import re
import shlex

import numpy as np
from conftest import SOURCE, Result

PAGE = SOURCE / "doc" / "wall-shot.md"

# Stands for build/pumice. Pictures and exports are slow, and have their own tests.
SMALL_PUMICE = """#!/bin/sh
case $1 in
render | export) test -f "$2/study.json" || test -d "$2/frames"; exit ;;
esac
exec {program} "$@" constants.n=2 time.end=0.125 'bodies.wall.fracture.lattice=[6, 1, 4]'
"""


def test_the_stages_make_one_shot(pumice):
    (pumice.folder / "inputs").symlink_to(SOURCE / "inputs")
    pumice.write("build/pumice", SMALL_PUMICE.format(program=shlex.quote(str(pumice.program)))).chmod(0o755)
    pumice.execute("bash", "-ec", "".join(re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(), re.M | re.S)))
    bodies, debris, final = (Result("", pumice.folder / "out/shot" / name) for name in ("bodies", "debris", "final"))
    assert np.array_equal(final.poses(), bodies.poses())
    assert final["debris"][-1] == debris["debris"][-1] > 0 and final["smoke_mass"][-1] > 0
    assert all((PAGE.parent / link).is_file() for link in re.findall(r"\]\(([^)#]+)", PAGE.read_text()))
