"""Runs the real command in forks of one Python that has imported it, for tests that run it hundreds of times.

`forking.py serve SOCKET` listens until its input ends, and `forking.py run SOCKET ARGUMENT...` stands for `babs`.
"""

import json
import os
import socket
import sys


def run(address, arguments):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], [0, 1, 2, os.open(".", os.O_RDONLY)])
        connection.sendall(json.dumps([arguments, dict(os.environ)]).encode() + b"\n")
        sys.exit(int(connection.recv(8)))


def serve(address):
    import gc
    import importlib
    import select

    for module in ("rocmbuild.cli.main", "rocmbuild.cli.build", "cmake", "ninja", "installer", "elftools.elf.elffile"):
        importlib.import_module(module)
    gc.freeze()
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(address)
        server.listen()
        print("listening", flush=True)
        while server in select.select([server, sys.stdin], [], [])[0]:
            with server.accept()[0] as connection:
                if not (child := os.fork()):
                    return become_babs(connection)
                status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
                connection.sendall(str(status).encode())


def become_babs(connection):
    *streams, folder = socket.recv_fds(connection, 1, 4)[1]
    arguments, env = json.loads(connection.makefile().readline())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.fchdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["babs", *arguments]
    sys.modules["rocmbuild.cli.main"].main()


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(sys.argv[2])
    else:
        run(sys.argv[2], sys.argv[3:])
