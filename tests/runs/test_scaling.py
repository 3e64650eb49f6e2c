"""What a rank sends depends on its own block, and not on how many others there are."""

# A tower with a storey for each rank. Its floors make sealed rooms that each span two ranks.
TOWER = """
constants: {storeys: 1, n: 12}
time: {steps: 2, dt: 0.01}
domain: {upper: [1, 1, storeys], cells: [n, n, n*storeys]}
gas: {method: flip, force: [y, 0, 0]}
bodies:
  floor: {shape: {box: [2, 2, 0.2]}, repeat: [1, 1, storeys], position: [0.5, 0.5, k + 0.5], motion: static}
"""


def busiest(result):
    return {name: max(by_rank) for name, by_rank in result.summary["traffic"].items()}


def beside_the_iterations(result):
    """Collectives and their bytes, less the three reductions of 40 bytes in all that each iteration needs."""
    iterations, most = result["pressure_iterations"][1:].mean(), busiest(result)
    return most["collectives"] - 3 * iterations, most["collective_bytes"] - 40 * iterations


def test_one_rank_sends_nothing(pumice):
    assert not any(busiest(pumice.run(TOWER)).values())


def test_collectives_do_not_grow_with_ranks_cells_or_pockets(pumice):
    few, many = (pumice.run(TOWER, f"constants.storeys={ranks}", ranks=ranks) for ranks in (3, 6))
    assert beside_the_iterations(many) == beside_the_iterations(few) > (0, 0)


def test_a_smaller_block_sends_less(pumice):
    cube = ["constants.n=40", "bodies=null", "gas.method=eulerian"]
    two, eight = (busiest(pumice.run(TOWER, *cube, ranks=ranks)) for ranks in (2, 8))
    assert 0 < eight["bytes"] < two["bytes"]
