"""torchrun, the TCP store and Gloo stay on loopback on one host. Across hosts they work, or say what to set."""

import datetime
import os
import subprocess
import sys
from pathlib import Path

from hosts import FIRST, listening, two_hosts

TORCHRUN = [sys.executable, "-m", "torch.distributed.run"]


def be_rank(method, seconds="600"):
    import torch

    timeout = datetime.timedelta(seconds=int(seconds))
    rank = int(os.environ["RANK"])
    torch.distributed.init_process_group("gloo", method, timeout, world_size=2, rank=rank)
    addresses, total = listening(), torch.tensor(rank + 1)
    torch.distributed.all_reduce(total, group=torch.distributed.new_group())
    assert total == 3
    if rank == 0:
        print(*addresses | listening())
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()


def job(*commands):
    """Where the first host listens while the commands run together."""
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    output = " ".join(process.communicate()[0] for process in processes)
    assert not any(process.returncode for process in processes), commands
    return set(output.split())


def rank(number, *arguments):
    return ["env", f"RANK={number}", sys.executable, __file__, *arguments]


if len(sys.argv) > 1:
    be_rank(*sys.argv[1:])
    sys.exit()

with two_hosts() as on_second:
    for options in ([], ["--standalone"]):
        found = job([*TORCHRUN, "--nproc-per-node=2", *options, __file__, "env://"])
        assert found == {"127.0.0.1"}, (options, found)
    for method in ("tcp://localhost:29501", f"file://{Path.cwd()}/one-host"):
        found = job(rank(0, method), rank(1, method))
        assert found == {"127.0.0.1"}, (method, found)

    method = f"file://{Path.cwd()}/two-hosts"
    assert FIRST in job(rank(0, method), [*on_second, *rank(1, method)])
    node = [*TORCHRUN, "--nnodes=2", f"--master-addr={FIRST}"]
    assert FIRST in job([*node, __file__, "env://"], [*on_second, *node, "--node-rank=1", __file__, "env://"])

    alone = subprocess.run(rank(0, "tcp://localhost:29502", "1"), stderr=subprocess.PIPE, text=True)
    assert "set MASTER_ADDR on this host too" in alone.stderr, alone.stderr
    waiting = [*TORCHRUN, "--nnodes=2", "--rdzv-conf=timeout=1", __file__, "env://"]
    alone = subprocess.run(waiting, stderr=subprocess.PIPE, text=True)
    assert "No other host can join at 127.0.0.1" in alone.stderr, alone.stderr
