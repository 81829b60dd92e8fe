name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run

  windows:
    runs-on: windows-latest
    timeout-minutes: 45
    strategy:
      matrix:
        python: ["3.10", "3.x"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Build with MSVC at /W4 /WX
        run: python -m pip install ".[test]" --config-settings=cmake.define.L0GUARD_WERROR=ON
      - run: python -m l0guard demo
      - run: python -m pytest --l0guard-require=mock

  # Needs a runner with an Intel GPU, a compiler, the loader, its headers and Intel's driver. Set the
  # repository variable INTEL_GPU_RUNNER to "true" once there is one. Pull requests never reach it.
  intel-gpu:
    if: vars.INTEL_GPU_RUNNER == 'true' && github.event_name == 'push'
    runs-on: [self-hosted, linux, intel-gpu]
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: python3 -m venv .venv && .venv/bin/pip install ".[test]"
      - run: .venv/bin/l0guard doctor
      - run: .venv/bin/python -m pytest -m l0guard_gpu --l0guard-require=gpu
