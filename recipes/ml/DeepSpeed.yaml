summary: Training of large models, with its ROCm operators compiled ahead of time
license: Apache-2.0
source:
  git: https://github.com/deepspeedai/DeepSpeed
  ref: v0.20.3
  tree: 0906ed9419152c16f634f2a8331f41deb7c49a2e
  prefer_archive: true
  pypi: {package: deepspeed, version: 0.20.3, sha256: b6a69c34d728f1dca755a55607147f3a27704bc1016d6fdb377c6ee4dcfb6130}
depends: [pytorch]
host_packages: [python-headers]
gpu: true
one_wavefront_size: true  # one constant sizes the wavefronts of every target, and the host's launches too
kernels:
  - lib/python*/site-packages/deepspeed/ops/adam/fused_adam_op*.so
  - lib/python*/site-packages/deepspeed/ops/quantizer/quantizer_op*.so
compiler: host
env:
  # With no GPU in reach it would choose its CPU back end. It calls ROCm `cuda`.
  DS_ACCELERATOR: cuda
  PYTORCH_ROCM_ARCH: ${GPU_TARGETS}
  ROCM_HOME: ${ROCM_PATH}
  MAX_JOBS: ${JOBS}
  DS_CPU_FLAGS: -march=x86-64-v3 -D__AVX256__  # AVX2, whatever CPU the builder has
  LDFLAGS: -fopenmp  # or the CPU Adam counts on PyTorch to have loaded OpenMP
  DS_BUILD_CPU_ADAM: 1
  DS_BUILD_FUSED_ADAM: 1
  DS_BUILD_QUANTIZER: 1
prepare: |
  cd "$SOURCE_DIR"
  # The other operators are compiled on first use, from these. In git they are links, but PyPI has copies that patches miss.
  for folder in csrc op_builder; do [ -L deepspeed/ops/$folder ] || cp -rT $folder deepspeed/ops/$folder; done
python:
  requires:
    [annotated-types==0.7.0, einops==0.8.1, hjson==3.1.0, msgpack==1.1.1, ninja==1.13.0, packaging==25.0, psutil==7.0.0,
     py-cpuinfo==9.0.0, pydantic==2.11.7, pydantic_core==2.33.2, tqdm==4.67.1, typing-inspection==0.4.1]
checks:
  - python: |
      from deepspeed.git_version_info import installed_ops
      assert all(installed_ops[name] for name in ("cpu_adam", "fused_adam", "quantizer"))
      import deepspeed.ops.adam.cpu_adam_op
tests:
  adam:
    gpu: true
    python: |
      import torch
      from deepspeed.ops.adam import DeepSpeedCPUAdam, FusedAdam
      torch.manual_seed(0)
      right = torch.randn(1000, requires_grad=True)
      fused, on_cpu = right.detach().cuda().requires_grad_(), right.detach().clone().requires_grad_()
      for weights, kind in ((right, torch.optim.AdamW), (fused, FusedAdam), (on_cpu, DeepSpeedCPUAdam)):
          weights.square().sum().backward()
          kind([weights], lr=0.1, weight_decay=0.01).step()
      torch.testing.assert_close([fused.cpu(), on_cpu], [right, right], atol=1e-5, rtol=1e-5)
  quantizer:
    gpu: true
    files: [DeepSpeed/deepspeed_quantizer.py]
    script: python3 deepspeed_quantizer.py
  zero:
    gpu: true
    network: true  # for its own store
    files: [DeepSpeed/deepspeed_zero.py]
    script: RANK=0 LOCAL_RANK=0 WORLD_SIZE=1 MASTER_ADDR=localhost MASTER_PORT=0 python3 deepspeed_zero.py
  loopback:
    script: |
      echo "only-host slots=1" > hostfile
      DS_ACCELERATOR=cpu python3 -m deepspeed.launcher.runner --hostfile hostfile --no_ssh_check \
        --no_python --no_local_rank printenv MASTER_ADDR | grep -Fx 127.0.0.1
