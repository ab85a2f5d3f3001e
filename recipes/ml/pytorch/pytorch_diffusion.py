"""Stable Diffusion's pipeline in diffusers, with small made-up weights, draws the CPU's image on the GPU."""

import torch
from diffusers import AutoencoderKL, DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel

torch.manual_seed(0)
sizes = {"block_out_channels": (16, 32), "layers_per_block": 1, "norm_num_groups": 4}
unet = UNet2DConditionModel(
    sample_size=64,
    cross_attention_dim=16,
    attention_head_dim=2,
    down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
    up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
    **sizes,
)
vae = AutoencoderKL(down_block_types=["DownEncoderBlock2D"] * 2, up_block_types=["UpDecoderBlock2D"] * 2, **sizes)
scheduler = DDIMScheduler(steps_offset=1, clip_sample=False)
pipeline = StableDiffusionPipeline(vae, None, None, unet, scheduler, None, None, requires_safety_checker=False)
noise, (prompt, other_prompt, no_prompt) = torch.randn(1, 4, 16, 16), torch.randn(3, 1, 5, 16)


def draw(device, dtype, prompt):
    inputs = {"latents": noise, "prompt_embeds": prompt, "negative_prompt_embeds": no_prompt}
    inputs = {name: tensor.to(device, dtype) for name, tensor in inputs.items()}
    output = pipeline.to(device, dtype)(**inputs, height=32, width=32, num_inference_steps=2, output_type="pt")
    return output.images.float().cpu()


right = draw("cpu", torch.float32, prompt)
sensitivity = (draw("cpu", torch.float32, other_prompt) - right).abs().mean().item()
for dtype, share in ((torch.float32, 0.001), (torch.float16, 0.1)):
    error = (draw("cuda", dtype, prompt) - right).abs().mean().item()
    print(f"{dtype}: the image differs by {error:.2g}, and by {sensitivity:.2g} for another prompt")
    assert error < share * sensitivity
