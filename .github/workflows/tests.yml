name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04, python: "3.12" }
          - { system: windows-2022, python: "3.11" }
          - { system: macos-15, python: "3.12" }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          xargs -a .ci/packages.txt sudo apt-get install -y --no-install-recommends
      - if: runner.os == 'macOS'
        run: brew install libomp
      - run: python start.py test
      - if: runner.os == 'Linux'
        run: .ci/check
