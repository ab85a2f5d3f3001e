summary: Lets pip's bitsandbytes run on every target, for models in 4 or 8 bits
license: NOASSERTION
source: none
files: {.: ../../src/native/bitsandbytes_hip}
depends: [hip, pytorch]
runs: []
gpu: true
kernels: [lib/python*/site-packages/bitsandbytes_hip/libdequantise.so]
env:
  LD_RUN_PATH: $ORIGIN/../../..  # from the package to the SDK's lib
build_requires: [setuptools==80.9.0]
python:
  build: |
    cd "$SOURCE_DIR"
    hipcc -O3 -shared -fPIC --offload-arch="${GPU_TARGETS//;/,}" dequantise.hip -o bitsandbytes_hip/libdequantise.so
checks:
  - python: |
      import importlib.metadata
      assert importlib.metadata.entry_points(group="torch.backends")["bitsandbytes_hip"].load().__name__ == "autoload"
tests:
  operators:
    gpu: true
    files: [bitsandbytes_hip/bitsandbytes_operators.py]
    requires: [bitsandbytes==0.51.0, packaging==25.0]
    script: python3 bitsandbytes_operators.py
