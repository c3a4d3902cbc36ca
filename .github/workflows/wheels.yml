# Builds every wheel on one machine, tests each on its real system, and compares their replays. Each also takes up
# the games that Linux saved.
name: Wheels

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
  schedule:
    - cron: "17 5 * * 1" # numba and the runners change when navdemo does not.

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python tools/build_wheels.py
      - uses: actions/upload-artifact@v7
        with:
          name: wheels
          path: dist/*.whl
      - name: Save some games, and play on
        run: |
          rm -r navdemo
          python -m pip install dist/*linux*x86_64.whl
          mkdir saves
          python -m tests.saves.relay write saves > saves/expected.txt
      - uses: actions/upload-artifact@v7
        with:
          name: saves
          path: saves

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15, macos-15-intel]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v8
        with:
          name: wheels
          path: dist
      - name: Put this system's wheel in place of the source
        run: |
          rm -r navdemo
          python -m pip download --no-index --no-deps --find-links dist --dest chosen navdemo
          python -m pip install chosen/*.whl pymunk pytest scipy
      - name: Replay
        run: python -m tests.replay | tr -d '\r' > replay.txt
      - uses: actions/upload-artifact@v7
        with:
          name: replay-${{ matrix.system }}-${{ matrix.python }}
          path: replay.txt
      - uses: actions/download-artifact@v8
        with:
          name: saves
          path: saves
      - name: Take up the saved games
        if: matrix.python == '3.11' # The game draws from Python's own `random`, which may change between versions.
        run: python -m tests.saves.relay resume saves | tr -d '\r' | diff - saves/expected.txt
      - name: Tests
        run: python -m pytest --thorough tests
        env:
          CI: "" # Runners lack OpenGL 3.3 and the third-party data, so let those tests skip.
          NAVDEMO_TESTS_HEADLESS: "1"

  same-bits:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: replay-*
      - run: diff --from-file replay-ubuntu-24.04-3.11/replay.txt replay-*/replay.txt

  newest-numba: # Tells whether the pin in pyproject.toml can be widened.
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    continue-on-error: ${{ github.event_name != 'schedule' }} # A new numba is no fault of a change.
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: python -m pip install -e ".[test]"
      - run: python -m pip install --upgrade numba
      - run: python -m pytest -n 2 --slow
        env:
          CI: ""
          NAVDEMO_TESTS_HEADLESS: "1"
      - uses: actions/download-artifact@v8
        with:
          name: replay-ubuntu-24.04-3.14
      - run: python -m tests.replay | diff - replay.txt
