name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo test --locked --workspace
      # Needs no permission: the sources are folders, and the AppleScripts are compiled but not run.
      - name: Self-test
        run: |
          export HOMEPORT_HOME="$RUNNER_TEMP/homeport"
          mkdir "$HOMEPORT_HOME"
          printf '[%s]\nsource = "folder"\n' calendar reminders contacts notes > "$HOMEPORT_HOME/config.toml"
          cargo run --locked -- selftest
