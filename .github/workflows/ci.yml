name: CI

on:
  push:
    branches: [main]
  pull_request:
  # Weekly, because upstream's servers and the distributions change although this repository does not.
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    # Debian 12 packages LLVM 22, which would take hours to build. Some tests mount file systems.
    container:
      image: debian:12
      options: --privileged --init
    timeout-minutes: 90
    steps:
      - name: Install git and Python
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git python3 python3-venv
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Own the checkout, as git requires
        run: chown -R root:root .
      - run: .ci/run

  # The first command, on other distributions and from upstream's own repositories.
  hosts:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include:
          # These two package no LLVM 22, and --from-source would otherwise compile it.
          - image: ubuntu:22.04
            toolchain: conda-forge
            install: apt-get update && apt-get install -y --no-install-recommends ca-certificates git python3 python3-venv
          - image: ubuntu:24.04
            toolchain: conda-forge
            install: apt-get update && apt-get install -y --no-install-recommends ca-certificates git python3 python3-venv
          - image: ubuntu:26.04
            toolchain: system
            install: apt-get update && apt-get install -y --no-install-recommends ca-certificates git python3 python3-venv
          - image: fedora:44
            toolchain: system
            install: dnf install --assumeyes diffutils findutils git python3 util-linux-core
          - image: archlinux:base
            toolchain: system
            install: pacman --sync --refresh --sysupgrade --needed --noconfirm diffutils git python
    name: ${{ matrix.image }}
    container:
      image: ${{ matrix.image }}
      options: --init
    timeout-minutes: 90
    steps:
      - name: Install git and Python
        run: ${{ matrix.install }}
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Own the checkout, as git requires
        run: chown -R root:root .
      - run: ./babs configure --gfx gfx1100 --toolchain ${{ matrix.toolchain }}
      - run: ./babs build hip --from-source --install-deps
      - run: .ci/test-recipes

  # Every pinned source can still be downloaded.
  fetch:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: ./babs configure --gfx gfx1100 --toolchain conda-forge
      - run: ./babs fetch full

  # The package registries have these five only prebuilt, so .ci/run never compiles them.
  from-source:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --init
    timeout-minutes: 360
    steps:
      - name: Install git and Python
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git python3 python3-venv
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Own the checkout, as git requires
        run: chown -R root:root .
      - run: ./babs configure --gfx gfx1100 --toolchain system
      - run: ./babs build rocm_core rocm_cmake hip_headers hipBLAS hipRAND --from-source --install-deps
      - run: .ci/test-recipes hipBLAS hipRAND
