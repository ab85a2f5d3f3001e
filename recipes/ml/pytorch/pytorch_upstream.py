"""PyTorch's own comparisons of the GPU with the CPU or NumPy, from test/test_ops.py, for a list of operators."""

import os
import re
import sys
import unittest
from pathlib import Path

operators = Path("pytorch_operators.txt").read_text().split()
os.environ |= {"PYTORCH_TEST_WITH_ROCM": "1", "PYTORCH_TEST_WITH_SLOW": "1", "PYTORCH_TESTING_DEVICE_ONLY_FOR": "cuda"}

from test_ops import TestCommonCUDA  # noqa: E402 - it reads those variables

names = unittest.defaultTestLoader.getTestCaseNames(TestCommonCUDA)
suite = unittest.TestSuite()
for operator in operators:
    found = [name for name in names if re.fullmatch(rf"test_(compare_cpu|numpy_ref)_{operator}_cuda_\w+", name)]
    assert found, operator
    suite.addTests(map(TestCommonCUDA, found))
result = unittest.TextTestRunner(verbosity=2).run(suite)
sys.exit(not result.wasSuccessful() or bool(result.skipped))
