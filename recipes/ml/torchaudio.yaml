summary: Audio transforms and models for PyTorch
license: BSD-2-Clause
source:
  git: https://github.com/pytorch/audio
  ref: v2.6.0
  tree: d4897ae40900743722ba633f7ab2169faf0e4816
  debian: {package: pytorch-audio, suite: trixie, version: 2.6.0,
           sha256: 3335d8fcf58c26acf3c628d751103b59226e01c91847ce56efb2a4e7ae8351ef,
           url: https://snapshot.debian.org/file/268671f1f989c149b750946a4765ca4a07562dda}
depends: [pytorch]
host_packages: [python-headers]
gpu: true  # PyTorch's CMake package asks for the targets
compiler: host
env:
  BUILD_VERSION: 2.6.0+rocm${ROCM_VERSION}
  PYTORCH_ROCM_ARCH: ${GPU_TARGETS}
  CMAKE_BUILD_PARALLEL_LEVEL: ${JOBS}
  USE_ROCM: OFF  # its own kernels are only for CUDA; its transforms run on the GPU through PyTorch's
  # Both are downloads. Files are read through the soundfile package, where a user installs it.
  BUILD_SOX: OFF
  USE_FFMPEG: OFF
python: {}
checks:
  - python: |
      import torch, torchaudio
      halved = torchaudio.functional.lfilter(torch.ones(4), torch.tensor([1.0, 0]), torch.tensor([0.5, 0]))
      assert torchaudio._extension._IS_TORCHAUDIO_EXT_AVAILABLE and halved.tolist() == [0.5] * 4
tests:
  spectrogram:
    gpu: true
    python: |
      import torch, torchaudio
      torch.manual_seed(0)
      wave, mel = torch.randn(4000), torchaudio.transforms.MelSpectrogram(n_mels=32)
      right = mel(wave)
      torch.testing.assert_close(mel.cuda()(wave.cuda()).cpu(), right, atol=1e-2, rtol=1e-3)
