"""`pumice check`: what it predicts, and that it finds on a login node what would stop the run."""

import re

import pytest
from conftest import PROGRAM, needs_paraview

DECK = """
constants: {n: 2048}
time: {steps: 4, dt: 0.01}
domain: {upper: [1, 1, 1], cells: [n, n, n]}
gas: {}
"""
BRICKS = "bodies.brick={shape: {box: [0.01, 0.01, 0.01]}, position: [0.02*i, 0.02*j, 0.5 + 0.02*k], %s}"
UNITS = {"kB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}

plain_memory = pytest.mark.skipif(
    PROGRAM.exists() and b"__asan_init" in PROGRAM.read_bytes(), reason="AddressSanitizer takes memory of its own"
)


def check(pumice, *words, **options):
    return pumice.call("check", pumice.write("deck.yaml", DECK), *words, **options)


def size_in(report, line):
    number, unit = re.search(rf"^# {line}: .*?about ([\d.]+) (\w+)", report, re.MULTILINE).groups()
    return float(number) * UNITS[unit]


@plain_memory
def test_a_huge_deck_is_described_in_little_memory(pumice):
    command = 'ulimit -d 600000 && exec "$0" check deck.yaml "$@" --ranks 512'
    pumice.write("deck.yaml", DECK)
    report = pumice.execute("sh", "-c", command, pumice.program, "output={every: 0.02, fields: [smoke], stride: 3}")
    parts, widths = (map(int, re.findall(r"\d+", text)) for text in re.search("layout: (.*),(.*)", report).groups())
    assert [count * width for count, width in zip(parts, widths)] == [2048] * 3
    assert size_in(report, "memory") > 2048**3 / 512 * 5 * 8  # velocity, pressure and smoke at the least
    assert "# frames: 3 of" in report
    assert size_in(report, "frames") == pytest.approx(4 * 683**3, rel=0.005)


def test_ranks_without_cells_are_told(pumice):
    assert "at most 4 x 4 x 4 cells; 3 more have none" in check(pumice, "constants.n=8", "--ranks", "11")


@plain_memory
def test_memory_and_disk_are_those_of_the_run(pumice):
    words = ["constants.n=40", "gas.method=flip", "output.every=0.02", "checkpoint.every=0.02"]
    report, run = check(pumice, *words, "--ranks", "2"), pumice.run(DECK, *words, ranks=2)
    frames, checkpoints = (
        sum(path.stat().st_size for path in (run.folder / name).rglob("*") if path.is_file())
        for name in ("frames", "checkpoints")
    )
    assert size_in(report, "frames") == pytest.approx(frames / 3, rel=0.05)
    assert size_in(report, "checkpoints") == pytest.approx(checkpoints / 2, rel=0.05)
    # Libraries differ in what they take at rest, so only the grid's part is compared.
    tiny = [*words, "constants.n=8"]
    at_rest = size_in(check(pumice, *tiny, "--ranks", "2"), "memory") / UNITS["MB"]
    growth = max(run.summary["memory_mb"]) - max(pumice.run(DECK, *tiny, ranks=2).summary["memory_mb"])
    assert size_in(report, "memory") / UNITS["MB"] - at_rest == pytest.approx(growth, rel=0.2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gas.initial.smoke=sqrt(x - 0.001)"], "is not a number at x = 0.000244141"),
        (["gas.initial.smoke=log(2.999 - x - y - z)"], "is not a number at x = 0.999"),
        (["gas.initial.velocity=[1/(x - 1001/n) + y*z, 0, 0]"], "is infinite at x = 0.48877"),
        (["domain.boundary={x: open, xlo: {type: inflow, velocity: [sqrt(y - 0.001), 0, 0]}}"], "at y = 0.000244141"),
        (["gas=null", "domain=null", BRICKS % "repeat: [900, 900, 9], density: 898.5 - j"], "is -0.5 at j = 899"),
        (["constants.n=8", 'gas.force=["t > 0 ? sqrt(-1 - u) : 0", 0, 0]'], "gas.force"),
        (["constants.n=8", "probes.far={value: u, at: [2, 0, 0]}"], "probes.far"),
        (["constants.n=8", "gas.force=[y, 0, 0]", "-pressure_ksp_max_it", "1"], "the first step fails"),
        (["constants.n=8", "-pressure_pc_type", "icc"], "works on one rank only"),
    ],
)
def test_a_mistake_shows_before_the_queue(pumice, words, message):
    assert message in check(pumice, *words, "--ranks", "512", status=2)


def test_later_faults_and_idle_options_are_warned_of(pumice):
    text = check(pumice, "constants.n=8", "time.steps=100", "gas.force=[sqrt(0.5 - t), 0, 0]", "-presure_ksp_view")
    assert "is not a number at t = 0.503906" in text
    assert "-presure_ksp_view had no effect" in text


def test_millions_of_bodies_are_not_built(pumice):
    report = check(pumice, "gas=null", "domain=null", BRICKS % "repeat: [1000, 1000, 100]", "--ranks", "512")
    assert "# bodies: 100000000\n" in report


@needs_paraview
@pytest.mark.parametrize(
    ("script", "message"), [("def catalyst_execute(info:", "not valid Python"), ("import nunpy", "imports nunpy")]
)
def test_a_catalyst_script_is_read(pumice, script, message):
    pumice.write("pipeline.py", script)
    assert message in check(pumice, "constants.n=8", "insitu={every: 1, script: pipeline.py}", status=2)


@pytest.mark.parametrize(
    ("limit", "words", "message"),
    [
        ("true", ["constants.n=1200", "gas={method: flip, flip: {per_cell: 1000}}"], "2 ranks need about"),
        ("ulimit -v 2000000", ["constants.n=300"], "ulimit -v or -d leaves"),
        ("ulimit -d 1000000", ["gas=null", BRICKS % "repeat: [200, 200, 100]"], "use fewer bodies"),
    ],
)
@plain_memory
def test_a_run_that_cannot_fit_is_refused_at_once(pumice, limit, words, message):
    command = f'{limit} && exec "$0" run deck.yaml "$@" --out out'
    pumice.write("deck.yaml", DECK)
    assert pumice.execute("sh", "-c", command, pumice.program, *words, ranks=2, status=2).count(message) == 1
    assert not (pumice.folder / "out").exists()


def test_a_coarse_trial_does_not_refuse_what_only_its_cells_cause(pumice):
    """The inlet and the outlet balance on the deck's own grid, and the ball is ten cells wide there."""
    deck = """
time: {end: 1}
domain:
  upper: [1, 1]
  cells: [4096, 4096]
  boundary:
    xlo: {type: inflow, velocity: ["y > 1000/4096 && y < 1005/4096", 0]}
    xhi: {type: inflow, velocity: ["y > 0.5 && y < 0.5 + 20/4096 ? 0.25 : 0", 0]}
gas: {}
bodies: {ball: {shape: {sphere: 5/4096}, position: [0.5, 0.5], motion: static}}
"""
    text = pumice.call("check", pumice.write("deck.yaml", deck), "--ranks", "64")
    assert "if that is so on the deck's own grid" in text and "narrow" not in text
    assert "sealed box" in pumice.call("check", "deck.yaml", "domain.boundary.xhi=slip", status=2)


def test_burning_surfaces_are_counted_at_their_own_size(pumice):
    """The trial's grid and patches are far coarser. A patch is half a cell wide."""
    block = "bodies.block={shape: {box: [0.5, 0.25, 0.25]}, position: [0.5, 0.5, 0.5], motion: static}"
    words = ("constants.n=256", "time.steps=0", "fire={}", block, "bodies.block.burn={fuel: 1, burn_time: 1}")
    usual, fine = check(pumice, *words), check(pumice, *words, "bodies.block.burn.patch_size=1/2048")
    counts = [int(re.search(r"# patches: about (\d+)", report)[1]) for report in (usual, fine)]
    assert counts == pytest.approx([0.625 * 512**2, 0.625 * 2048**2], rel=1e-3)
    added = {line: size_in(fine, line) - size_in(usual, line) for line in ("memory", "checkpoints")}
    assert added["memory"] > 100 * (counts[1] - counts[0])  # a patch's own record
    assert added["checkpoints"] == pytest.approx(37 * (counts[1] - counts[0]), rel=0.1)  # two ids, two doubles, 5 bytes
