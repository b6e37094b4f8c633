# The checks that need no lab cluster, and the release binaries. `.ci/run` is the whole set.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked --no-fail-fast
      - name: Lint the scripts and this workflow
        run: |
          pip install -r .ci/requirements.txt
          GOBIN="$HOME/.cargo/bin" go install github.com/rhysd/actionlint/cmd/actionlint@latest
          .ci/lint-scripts

  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, name: linux-x86_64 }
          - { runner: ubuntu-22.04-arm, name: linux-arm64 }
          - { runner: macos-latest, name: macos-arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --release
      - name: Grade the rules with the built binary
        run: target/release/watchstand eval
      - run: tar -czf watchstand-${{ matrix.name }}.tar.gz LICENSE-APACHE LICENSE-MIT -C target/release watchstand
      - uses: actions/upload-artifact@v4
        with:
          name: watchstand-${{ matrix.name }}
          path: watchstand-${{ matrix.name }}.tar.gz

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [check, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" ./*.tar.gz --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
