"""Trains LoRA adapters on SmolLM2-135M (Apache-2.0) in 4 bits: fine_tuning.py DEVICE RESULT.json"""

import json
import sys
from pathlib import Path

import bitsandbytes
import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, BitsAndBytesConfig, TrainerCallback, set_seed
from trl import SFTConfig, SFTTrainer

device, result = sys.argv[1:]
gradients = {}


class FirstGradients(TrainerCallback):
    def on_pre_optimizer_step(self, args, state, control, model, **_):
        if state.global_step == 0:  # B starts as zero, so A has no gradient yet
            found = ((name, weights) for name, weights in model.named_parameters() if "lora_B" in name)
            gradients.update((name, weights.grad.flatten().tolist()) for name, weights in found)


# It computes in 32 bits, so that rounding hides no fault.
quantisation = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True)
model = AutoModelForCausalLM.from_pretrained(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    quantization_config=quantisation,
    dtype=torch.float32,
    device_map={"": 0 if device == "cuda" else "cpu"},
)
packed = [layer.weight for layer in model.modules() if isinstance(layer, bitsandbytes.nn.Linear4bit)]
assert {(weights.dtype, weights.device.type) for weights in packed} == {(torch.uint8, device)}

set_seed(0)
trainer = SFTTrainer(
    model,
    SFTConfig(
        max_steps=2,
        learning_rate=1e-3,
        optim="paged_adamw_8bit",
        bf16=False,
        use_cpu=device == "cpu",
        logging_steps=1,
        save_strategy="no",
    ),
    train_dataset=Dataset.from_dict({"text": ["The capital of France is Paris."]}),
    peft_config=LoraConfig(r=8, target_modules=["q_proj", "v_proj"]),
    callbacks=[FirstGradients()],
)
trainer.train()
losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
Path(result).write_text(json.dumps({"layers": len(packed), "losses": losses, "gradients": gradients}))
