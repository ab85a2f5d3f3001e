"""The command for a babs whose process id and clock never change, as in containers that start in the same second."""

import sys

_START = """import os, time
os.getpid, time.strftime = lambda: 1, lambda *_: "20250101-000000"
import rocmbuild.__main__"""
ALWAYS_THE_SAME_RUN = [sys.executable, "-Ic", _START]
