"""What the timing programs can time. Each kind has its fields in the order in which the programs read them."""

from typing import Literal, NamedTuple


class Product(NamedTuple):
    type: str
    layout: str
    m: int
    n: int
    k: int
    batches: int = 1

    def multiply_adds(self) -> int:
        return self.m * self.n * self.k * self.batches

    def __str__(self) -> str:
        batches = f", {self.batches} batches" if self.batches > 1 else ""
        return f"{self.type} {self.layout} {self.m} x {self.n} x {self.k}{batches}"


class Attention(NamedTuple):
    type: str
    batches: int
    heads: int
    tokens: int
    width: int
    mask: Literal["unmasked", "causal"] = "unmasked"

    def multiply_adds(self) -> int:
        scores = self.tokens * (self.tokens + 1) // 2 if self.mask == "causal" else self.tokens**2
        return 2 * self.batches * self.heads * scores * self.width

    def __str__(self) -> str:
        return f"{self.type} attention {self.batches} x {self.heads} x {self.tokens} x {self.width}, {self.mask}"


class Convolution(NamedTuple):
    """Of square images and filters, padded by half a filter."""

    type: str
    batches: int
    inputs: int
    outputs: int
    size: int
    taps: int
    stride: int = 1
    format: Literal["NCHW", "NHWC"] = "NCHW"
    wanted: Literal["output", "input", "weights"] = "output"  # the last two are gradients

    def multiply_adds(self) -> int:
        side = (self.size + self.taps // 2 * 2 - self.taps) // self.stride + 1
        return self.batches * self.inputs * self.outputs * (side * self.taps) ** 2

    def __str__(self) -> str:
        gradient = "" if self.wanted == "output" else f", gradient of the {self.wanted}"
        image = f"{self.batches} x {self.inputs} x {self.size} x {self.size} to {self.outputs}"
        return f"{self.type} {self.format} {self.taps} x {self.taps} convolution {image}{gradient}"


Work = Product | Attention | Convolution


def words_of(work: Work) -> str:
    return " ".join([type(work).__name__.lower(), *map(str, work)])
