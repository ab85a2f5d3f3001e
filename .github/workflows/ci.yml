name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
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
