summary: Image models, data sets and operators for PyTorch
license: BSD-3-Clause
source:
  git: https://github.com/pytorch/vision
  ref: v0.21.0
  tree: 9188eecffeb7a0febd04dea72028a9b59dfece0a
  url:
    - https://github.com/pytorch/vision/archive/refs/tags/v0.21.0.tar.gz
    - https://snapshot.debian.org/file/0db9a7b15632862026d36dc2daea036d285cf451
  sha256: &sha256 0a4a967bbb7f9810f792cd0289a07fb98c8fb5d1303fae8b63e3a6b05d720058
  debian: {package: pytorch-vision, suite: trixie, version: 0.21.0, sha256: *sha256}
depends: [pytorch]
host_packages: [libjpeg, libpng, python-headers]
gpu: true
kernels: [lib/python*/site-packages/torchvision/_C.so]
compiler: host
env:
  BUILD_VERSION: 0.21.0+rocm${ROCM_VERSION}
  FORCE_CUDA: 1  # or with no GPU in reach it leaves out its HIP operators
  PYTORCH_ROCM_ARCH: ${GPU_TARGETS}
  MAX_JOBS: ${JOBS}
  # Or the result would depend on what the host has.
  TORCHVISION_USE_FFMPEG: 0
  TORCHVISION_USE_NVJPEG: 0
  TORCHVISION_USE_VIDEO_CODEC: 0
  TORCHVISION_USE_WEBP: 0
python:
  requires: [pillow==11.3.0]
checks:
  - python: |
      import torch, torchvision
      assert torchvision.ops.nms(torch.tensor([[0.0, 0, 2, 2]] * 2), torch.tensor([1.0, 2]), 0.5).tolist() == [1]
      image = torch.ones(3, 2, 2, dtype=torch.uint8)
      assert torchvision.io.decode_png(torchvision.io.encode_png(image)).equal(image)
tests:
  operators:
    gpu: true
    python: |
      import torch
      from torchvision.ops import nms, roi_align
      torch.manual_seed(0)
      boxes, scores, image = (torch.rand(50, 2, 2) * 8).cumsum(1).flatten(1), torch.rand(50), torch.randn(1, 3, 16, 16)
      assert nms(boxes.cuda(), scores.cuda(), 0.3).tolist() == nms(boxes, scores, 0.3).tolist()
      got, right = roi_align(image.cuda(), [boxes.cuda()], 4).cpu(), roi_align(image, [boxes], 4)
      torch.testing.assert_close(got, right, atol=1e-4, rtol=1e-4)
