"""Times operators on the CPU in the SDK's PyTorch, beside a ready-made one.

    pytorch.py SDK_PYTHON OTHER_PYTHON

The two take turns, and each figure is the best of all rounds, so that a busy moment counts for neither.
"""

import json
import sys

from measuring import measure

CASES = {
    "`x + y`, 4 million floats": "torch.add(x, y, out=z)",
    "`sigmoid`, 4 million floats": "torch.sigmoid(x, out=z)",
    "`sum` of 4 million floats": "x.sum()",
    "`amax` of 2048 columns": "x.amax(0)",
    "`softmax` of 2048 rows, in bf16": "half.softmax(1)",
    "1,000 tiny operators": "for _ in range(250): (tiny * 2 + tiny).relu().sum()",
    "1,000 tiny operators and their gradients": "for _ in range(250): (weight * 2 + tiny).relu().sum().backward()",
}
PROGRAM = """
import json, sys, timeit, torch
x, y, z = torch.randn(3, 2048, 2048)
half, tiny, weight = x.bfloat16(), torch.randn(8), torch.randn(8, requires_grad=True)
print(json.dumps([min(timeit.repeat(case, number=1, repeat=20, globals=globals())) for case in sys.argv[1:]]))
"""


def seconds_in(python):
    return json.loads(measure(python, "-c", PROGRAM, *CASES.values()).output.splitlines()[-1])


def main(ours, other):
    rounds = [(seconds_in(ours), seconds_in(other)) for _ in range(3)]
    best = ([min(case) for case in zip(*side, strict=True)] for side in zip(*rounds, strict=True))
    print("| milliseconds | the SDK's | ready-made | ratio |\n|---|---|---|---|")
    for work, own, its in zip(CASES, *best, strict=True):
        print(f"| {work} | {own * 1000:.2f} | {its * 1000:.2f} | {own / its:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
