"""bitsandbytes' layers and optimisers give on the GPU what its own back end gives on the CPU."""

import itertools

import bitsandbytes as bnb
import torch
from bitsandbytes import functional

ERRORS = {torch.float32: 1e-5, torch.float16: 3e-3, torch.bfloat16: 2e-2}  # as shares of the largest value
OPTIMISERS = ["Adam", "AdamW8bit", "PagedAdamW8bit", "PagedAdamW32bit", "PagedAdEMAMix8bit", "RMSprop8bit"]


def random(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def round_trips(device):
    for kind, dtype, (shape, block) in itertools.product(
        ["nf4", "fp4"], ERRORS, [((50, 92), 64), ((3, 7), 32), ((5, 1001), 4096)]
    ):
        values = random(*shape).to(device, dtype)
        codes, state = functional.quantize_4bit(values, blocksize=block, quant_type=kind, quant_storage=dtype)
        with torch.compiler.set_stance("force_eager"):  # for odd sizes, the CPU's back end would compile
            yield f"{kind} {dtype} {shape}", functional.dequantize_4bit(codes, state), ERRORS[dtype]
    codes, state = functional.quantize_blockwise(random(3000).to(device), blocksize=256)
    yield "8 bits in blocks", functional.dequantize_blockwise(codes, state), 2e-2


def through(name, layer, inputs, error):
    inputs.requires_grad_()
    beside = inputs.square().mean()  # as LoRA's adapters do, this keeps the inputs for its backward pass
    outputs = layer(inputs) + beside
    outputs.backward(random(*outputs.shape).to(outputs))
    yield f"{name}: outputs", outputs, error
    yield f"{name}: inputs' gradient", inputs.grad, error


def layers_of_4_bits(device):
    for kind, dtype, is_double in itertools.product(["nf4", "fp4"], ERRORS, [False, True]):
        torch.manual_seed(0)
        layer = bnb.nn.Linear4bit(128, 48, compute_dtype=dtype, compress_statistics=is_double, quant_type=kind)
        # The two back ends may round a scale to neighbouring codes.
        error = max(ERRORS[dtype], 2e-3 if is_double else 0)
        yield from through(f"{kind} {dtype} {is_double}", layer.to(device), random(2, 3, 128).to(device, dtype), error)


def layers_of_8_bits(device):
    for has_autocast in (False, True):
        torch.manual_seed(0)
        layer = bnb.nn.Linear8bitLt(256, 48, has_fp16_weights=False, threshold=6.0).half()
        inputs = random(8, 256)
        inputs[0] = layer.weight[0].detach().sign()  # its sum of integers is too large for 16 bits
        inputs[1, 5], inputs[2] = 9, 0  # an outlier, and a row with no scale
        with torch.autocast(device, torch.float16, enabled=has_autocast):
            found = list(through(f"int8 {has_autocast}", layer.to(device), inputs.to(device).half(), 1e-2))
        yield from found


def optimisers(device):
    for name in OPTIMISERS:
        weights = torch.zeros(100_000 if "Paged" in name else 5000, device=device)  # a smaller state is not paged
        optimiser = getattr(bnb.optim, name)([weights], lr=0.01)
        for step in range(3):
            weights.grad = (4 + random(len(weights) + step)[step:].clamp(-3, 3)).to(device)
            optimiser.step()
        yield name, weights, 5e-2 if "8bit" in name else 1e-5


def results(device):
    for cases in (round_trips, layers_of_4_bits, layers_of_8_bits, optimisers):
        for name, result, error in cases(device):
            yield name, result.detach().float().cpu(), error


def compare(on_gpu, on_cpu):
    for (name, got, error), (_, right, _) in zip(on_gpu, on_cpu, strict=True):
        assert got.shape == right.shape, name
        share = ((got - right).abs().max() / right.abs().max()).item()
        assert share <= error, f"{name} is off by {share:.2g} of its largest value"
    print(f"{len(on_gpu)} results agree")


if __name__ == "__main__":
    compare(list(results("cuda")), list(results("cpu")))
