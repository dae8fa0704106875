# Copy this to .github/workflows/. Each commit gets fixed seeds, and each night gets fresh ones.
name: simulation

on:
  push:
  pull_request:
  schedule:
    - cron: "17 2 * * *"

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Shards must come from one build, or the merge refuses them.
  build:
    runs-on: ubuntu-latest
    # Set this variable to an image of Debian 12 that has GCC 16 and CMake 4.4.
    container: ${{ vars.FAULTLINE_BUILD_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - run: ci/build faultline
      # The program is static, and an archive keeps it executable.
      - run: |
          mkdir program
          cp build/release/bin/faultline ci/shard program/
          tar -czf program.tar.gz program
      - uses: actions/upload-artifact@v4
        with:
          name: program
          path: program.tar.gz

  shard:
    needs: build
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: program
      - run: |
          tar -xzf program.tar.gz
          program/shard "$SHARD" sweep "$SEEDS"
        env:
          FAULTLINE: program/faultline
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          SEEDS: ${{ github.event_name == 'schedule' && '--budget=50m' || '--seeds=1..2000' }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: sweep

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          tar -xzf program.tar.gz
          program/faultline merge shard-*/summary.json \
            --json summary.json --junit summary.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: summary
          path: summary.*
