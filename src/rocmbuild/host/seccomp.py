"""A script that runs a command which cannot open network sockets. Unlike a namespace, this needs no privilege."""

import ctypes
import errno
import os
import signal
import struct
import sys
from pathlib import Path

# From linux/filter.h, linux/seccomp.h, linux/prctl.h and linux/audit.h.
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_SET_SECCOMP, _SET_NO_NEW_PRIVS, _MODE_FILTER = 22, 38, 2
_X86_64, _SOCKET, _AF_INET, _AF_INET6 = 0xC000003E, 41, 2, 10

# (operation, instructions to skip if true, and if false, operand)
_FILTER = [
    (_LOAD, 0, 0, _ARCHITECTURE),
    (_JUMP_IF_EQUAL, 0, 6, _X86_64),
    (_LOAD, 0, 0, _CALL),
    (_JUMP_IF_EQUAL, 0, 4, _SOCKET),
    (_LOAD, 0, 0, _FIRST_ARGUMENT),
    (_JUMP_IF_EQUAL, 1, 0, _AF_INET),
    (_JUMP_IF_EQUAL, 0, 1, _AF_INET6),
    (_RETURN, 0, 0, _FAIL | errno.ENETUNREACH),
    (_RETURN, 0, 0, _ALLOW),
]


def deny_network() -> None:
    if os.uname().machine != "x86_64":
        sys.exit("the filter is for x86-64")
    instructions = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in _FILTER))
    program = ctypes.create_string_buffer(struct.pack("HP", len(_FILTER), ctypes.addressof(instructions)))
    prctl = ctypes.CDLL(None, use_errno=True).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    if prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or prctl(_SET_SECCOMP, _MODE_FILTER, ctypes.addressof(program), 0, 0):
        sys.exit(f"seccomp: {os.strerror(ctypes.get_errno())}")


if __name__ == "__main__":
    deny_network()
    # Python ignores these signals and may add LC_CTYPE; the command must inherit neither.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    variables = Path("/proc/self/environ").read_bytes().split(b"\0")[:-1]
    try:
        os.execvpe(sys.argv[1], sys.argv[1:], dict(variable.partition(b"=")[::2] for variable in variables))
    except OSError as error:
        print(f"{sys.argv[1]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)
