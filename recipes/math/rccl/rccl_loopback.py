"""RCCL stays on loopback on one host. Across hosts it works, or says what to set."""

import ctypes
import os
import subprocess
import sys

from hosts import FIRST, INTERFACE, listening, two_hosts

LOOPBACK, INVALID_USAGE = "127.0.0.1", 5
TORCHRUN = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "1"}
ADDRESSES = [
    ({}, LOOPBACK),
    ({"NCCL_SOCKET_FAMILY": "AF_INET6"}, LOOPBACK),
    ({"NCCL_SOCKET_IFNAME": INTERFACE}, FIRST),
    (TORCHRUN, FIRST),
    ({"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "SLURM_STEP_NUM_NODES": "2", "MASTER_ADDR": FIRST}, LOOPBACK),
    ({"WORLD_SIZE": "2", "LOCAL_SIZE": "1"}, FIRST),
    ({"WORLD_SIZE": "2", "LOCAL_SIZE": "2"}, LOOPBACK),
    ({"OMPI_COMM_WORLD_SIZE": "4", "OMPI_COMM_WORLD_LOCAL_SIZE": "2"}, FIRST),
    ({"OMPI_COMM_WORLD_SIZE": "4", "OMPI_COMM_WORLD_LOCAL_SIZE": "4"}, LOOPBACK),
    ({"PMI_SIZE": "4", "MPI_LOCALNRANKS": "2"}, FIRST),
    ({"SLURM_STEP_NUM_NODES": "2"}, FIRST),
    ({"SLURM_STEP_NUM_NODES": "1"}, LOOPBACK),
    ({"MASTER_ADDR": FIRST}, FIRST),
    ({"MASTER_ADDR": "localhost"}, LOOPBACK),
]


class UniqueId(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_ubyte * 128),)


def be_rank(rank, ranks):
    """Rank 0 prints the job's id, and the others read it. Each then prints its status and where its host listens."""
    rccl, unique, communicator = ctypes.CDLL(f"{os.environ['ROCM_PATH']}/lib/librccl.so"), UniqueId(), ctypes.c_void_p()
    if rank == 0:
        assert rccl.ncclGetUniqueId(ctypes.byref(unique)) == 0
        print(bytes(unique).hex(), flush=True)
    else:
        unique = UniqueId.from_buffer_copy(bytes.fromhex(input()))
    status = rccl.ncclCommInitRank(ctypes.byref(communicator), ranks, unique, rank)
    print(status, *listening(), flush=True)
    sys.stdin.read()
    os._exit(0)


def start(rank, ranks, env, on_host=()):
    command = [*on_host, sys.executable, __file__, str(rank), str(ranks)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, env=os.environ | env, text=True, **pipes)


def second_rank(first_env, second_env, on_second):
    """The status and the errors of a rank on the second host."""
    with start(0, 2, first_env) as first, start(1, 2, second_env, on_second) as second:
        output, errors = second.communicate(first.stdout.readline())
        first.kill()
    return int(output.split()[0]), errors


if len(sys.argv) > 1:
    be_rank(*map(int, sys.argv[1:]))

with two_hosts() as on_second:
    for env, address in ADDRESSES:
        output, errors = start(0, 1, env).communicate()
        assert output.split()[1:] == ["0", address], (env, output, errors)
    named = {"NCCL_SOCKET_IFNAME": INTERFACE}
    for envs in (({}, {}), (named, {}), ({}, named)):
        status, errors = second_rank(*envs, on_second)
        assert status == INVALID_USAGE and "Set NCCL_SOCKET_IFNAME" in errors, (envs, status, errors)
    for env in (named, TORCHRUN):
        # Both ranks have the same GPU, which RCCL allows only on different hosts.
        status, errors = second_rank(env, env, on_second)
        assert status == 0, (env, status, errors)
