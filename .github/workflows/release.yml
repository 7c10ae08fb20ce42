# Builds the command and the wheel for each system, and attaches them to a draft release.
# It is checked with actionlint, and has never been run.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build the command
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable build --locked --release -p argmine
          mkdir -p dist "argmine-$TARGET/completions"
          if [ "$RUNNER_OS" = Windows ]; then ending=.exe; fi
          cp "target/release/argmine${ending:-}" README.md LICENSE-* "argmine-$TARGET"
          for shell in bash zsh fish powershell; do
            "target/release/argmine${ending:-}" completions $shell > "argmine-$TARGET/completions/argmine.$shell"
          done
          tar czf "dist/argmine-$TARGET.tar.gz" "argmine-$TARGET"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --locked --release --manifest-path python/Cargo.toml --target-dir target/wheel --out dist
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          argmine claims examples/posts.csv
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
