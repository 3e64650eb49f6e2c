"""Runs across two hosts: network namespaces with names of their own, joined by a virtual cable and nothing else."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from conftest import MPIEXEC, Result

DECK = """
time: {steps: 8, dt: 0.02}
domain: {upper: [1, 1, 1], cells: [12, 13, 18]}
gas: {method: flip, buoyancy: {smoke_weight: -0.2}}
pressure: {tolerance: 1e-11}
sources: {vent: {shape: {sphere: 0.2}, position: [0.5, 0.5, 0.3], set: {smoke: 1}}}
bodies:
  ball: {shape: {sphere: 0.12}, repeat: [2, 1, 2], position: [0.3 + 0.4*i, 0.5, 0.4 + 0.26*k], velocity: [0, 0, -2*k]}
output: {every: 0.08, precision: double}
checkpoint: {every: 0.08}
"""
ADDRESSES = ("10.77.0.1", "10.77.0.2")

# Stands in for ssh. Ranks that saw one host name would take each other for neighbours, and share memory.
AGENT = """#!/bin/sh
host={prefix}${{1##*.}}
shift
exec ip netns exec "$host" unshare --uts sh -c 'hostname "$0" && eval "$1"' "$host" "$*"
"""


def ip(command):
    return subprocess.run(["ip", *command.split()], capture_output=True, text=True, check=True).stdout


class Hosts:
    def __init__(self, pumice):
        self.pumice = pumice
        self.prefix = f"pumice-{os.getpid()}-"
        self.names = [self.prefix + address[-1] for address in ADDRESSES]

    def connect(self):
        for name in self.names:
            ip(f"netns add {name}")
        ip(f"-n {self.names[0]} link add cable type veth peer name cable netns {self.names[1]}")
        for name, address in zip(self.names, ADDRESSES):
            ip(f"-n {name} address add {address}/30 dev cable")
            ip(f"-n {name} link set cable up")
            ip(f"-n {name} link set lo up")
            ip(f"netns exec {name} unshare --uts hostname {name}")

    def remove(self):
        for name in self.names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True, check=False)

    def bytes_on_the_cable(self):
        return int(ip(f"netns exec {self.names[1]} cat /sys/class/net/cable/statistics/tx_bytes"))

    def run(self, *words, out, slots):
        agent = self.pumice.write("agent", AGENT.format(prefix=self.prefix))
        agent.chmod(0o755)
        hosts = ",".join(f"{address}:{count}" for address, count in zip(ADDRESSES, slots))
        first = ["ip", "netns", "exec", self.names[0], "unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"']
        launch = [*first, self.names[0], *MPIEXEC, "--host", hosts, "-n", sum(slots)]
        network = {"OMPI_MCA_plm_rsh_agent": str(agent), "OMPI_MCA_btl": "self,vader,tcp"}
        run = [self.pumice.program, "run", self.pumice.write("deck.yaml", DECK), *words, "--out", out, "--restart"]
        return Result(self.pumice.execute(*launch, *run, env=network, timeout=60), out)


@pytest.fixture
def hosts(pumice):
    if not shutil.which("ip") or "Open MPI" not in pumice.execute(*MPIEXEC, "--version"):
        pytest.skip("two hosts need iproute2 and Open MPI")
    hosts = Hosts(pumice)
    try:
        try:
            hosts.connect()
        except subprocess.CalledProcessError as error:
            pytest.skip(f"two hosts need the privilege to make network namespaces: {error.stderr.strip()}")
        yield hosts
    finally:
        hosts.remove()


def test_two_hosts_give_the_result_of_one(pumice, hosts):
    one = pumice.run(DECK, ranks=4)
    half = hosts.run("time.steps=4", out=pumice.folder / "two", slots=(2, 2))
    summary = half.summary
    # Half of a rank's halo goes to the other host, so shared memory cannot have carried it.
    assert hosts.bytes_on_the_cable() > summary["steps"] * min(summary["traffic"]["bytes"]) / 2
    first_frame = half.frames("grid")[0].stat().st_mtime_ns
    two = hosts.run(out=half.folder, slots=(1, 2))
    assert two.frames("grid")[0].stat().st_mtime_ns == first_frame
    assert np.array_equal(two["step"], one["step"])
    assert np.array_equal(two.poses(), one.poses())
    assert one["max_speed"][-1] > 0.1
    assert two.field("velocity") == pytest.approx(one.field("velocity"), abs=1e-8)
