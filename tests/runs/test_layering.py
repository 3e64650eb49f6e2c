"""Includes point up the list of modules, never down, and solvers do not know each other."""

import re

import pytest
from conftest import SOURCE

ORDER = [
    *("core", "deck", "geometry", "fracture", "grid", "pressure", "particles", "surface", "gas", "liquid"),
    *("rigid", "debris", "effects", "couple", "io", "insitu", "sim", "study", "post", "cli"),
]
SOLVERS = {"gas", "liquid", "rigid", "debris"}
# These see solvers through views, or through the coefficients that they are given.
KNOW_NO_SOLVER = SOLVERS | {"io", "insitu"}


def faults(module, source):
    for header in re.findall(r'^\s*#\s*include\s*["<]([^">]+)[">]', source, re.MULTILINE):
        other = header.partition("/")[0]
        if ".." in header.split("/"):
            yield f"{header} must be named from src/"
        elif other in ORDER and ORDER.index(other) > ORDER.index(module):
            yield f"{header} is below {module}"
        elif other in SOLVERS - {module} and module in KNOW_NO_SOLVER:
            yield f"{header} is a solver, which {module} must not know"


def test_the_sources_keep_the_order():
    files = sorted((SOURCE / "src").glob("*/**/*.[ch]"))
    modules = [path.relative_to(SOURCE / "src").parts[0] for path in files]
    assert "core" in modules and set(modules) <= set(ORDER)
    assert [
        f"{path}: {fault}" for path, module in zip(files, modules) for fault in faults(module, path.read_text())
    ] == []


@pytest.mark.parametrize(
    ("module", "header", "is_fault"),
    [
        ("gas", '"grid/grid.h"', False),
        ("couple", '"rigid/rigid.h"', False),
        ("grid", '"gas/gas.h"', True),
        ("grid", "<gas/gas.h>", True),
        ("grid", '"../gas/gas.h"', True),
        ("rigid", '"gas/gas.h"', True),
        ("io", '"rigid/rigid.h"', True),
    ],
)
def test_the_rule_sees_faults(module, header, is_fault):
    assert any(faults(module, f"#include {header}\n")) == is_fault
