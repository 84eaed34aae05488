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
  test:
    # A container, because the runner's own Ubuntu has Chromium only as a snap.
    runs-on: ubuntu-latest
    container:
      image: rust:1-bookworm
      # MPI's ranks talk through /dev/shm, and init reaps those that a test kills.
      options: --shm-size 2g --init
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  oldest-rust:
    runs-on: ubuntu-latest
    container: rust:1.88-bookworm
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: cargo check --locked --workspace --all-targets
