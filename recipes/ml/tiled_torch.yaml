summary: Gives PyTorch's attention, convolutions and int8 products to the tiled kernels
license: NOASSERTION
source: none
files: {.: ../../src/native/tiled_torch}
depends: [tiled_kernels]  # and not pytorch, since it serves whichever one imports it
runs: []
build_requires: [setuptools==80.9.0]
python: {}
checks:
  - python: |
      import importlib.metadata
      assert importlib.metadata.entry_points(group="torch.backends")["tiled_torch"].load().__name__ == "autoload"
