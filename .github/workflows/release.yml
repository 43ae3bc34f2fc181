# A tag such as v0.2.0 makes a release, with a binary for each system and their checksums.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, system: linux-x86_64, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, system: linux-aarch64, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, system: macos-aarch64, target: aarch64-apple-darwin }
          # This runner has another processor, so the binary is not tried.
          - { os: macos-latest, system: macos-x86_64, target: x86_64-apple-darwin, foreign: true }
          - { os: windows-latest, system: windows-x86_64, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      TARGET: ${{ matrix.target }}
      SUFFIX: ${{ matrix.suffix }}
      BINARY: agentwatch-${{ matrix.system }}${{ matrix.suffix }}
    steps:
      - name: Keep the manual's line ends as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Build
        run: |
          rustup target add "$TARGET"
          cargo build --release --locked --target "$TARGET"
          cp "target/$TARGET/release/agentwatch$SUFFIX" "$BINARY"
      - name: It has the tag's version, and runs the feed
        if: ${{ !matrix.foreign }}
        run: |
          [[ $("./$BINARY" --version) == "agentwatch ${GITHUB_REF_NAME#v}" ]] || exit 1
          "./$BINARY" --home fixtures/demo --once --since 2020-01-01 | grep .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: ${{ env.BINARY }}
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum agentwatch-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes agentwatch-* SHA256SUMS
