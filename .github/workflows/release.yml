name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The container's glibc is older than the runner's, so the executables run on more systems.
          - { runner: ubuntu-24.04, container: "buildpack-deps:bookworm" }
          - { runner: ubuntu-24.04-arm, container: "buildpack-deps:bookworm" }
          - { runner: macos-15-intel }
          - { runner: macos-15 }
          - { runner: windows-2025 }
          - { runner: windows-11-arm }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@1.95.0
      - run: scripts/package dist
      - name: Try the executables
        run: |
          target/release/handrail check 'git status'
          status=0
          target/release/handrail check 'npm run dev' || status=$?
          test "$status" = 1
          target/release/handrail mcp --help
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  repack:
    needs: package
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: python3 packaging/repack.py dist/*.tar.gz dist/*.zip
      - name: Try the npm package and the wheel
        run: |
          npm install --global --prefix npm --offline ./dist/handrail-[0-9]*.tgz ./dist/handrail-linux-x64-*.tgz
          npm/bin/handrail check 'git status'
          python3 -m venv venv
          venv/bin/pip install --no-index --find-links dist --pre handrail
          venv/bin/handrail mcp --help
      - uses: actions/upload-artifact@v4
        with:
          name: npm-and-wheels
          path: |
            dist/*.tgz
            dist/*.whl
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: repack
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Check the tag against the archives and the changelog
        run: |
          version=${GITHUB_REF_NAME#v}
          ls "dist/handrail-$version-x86_64-unknown-linux-gnu.tar.gz"
          awk -v version="$version" '/^## / { wanted = $2 == version; next } wanted' CHANGELOG.md >notes.md
          test -s notes.md
      - name: Draft the release
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
