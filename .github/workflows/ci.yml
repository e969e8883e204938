name: CI

on:
  push:
    branches: [main]
  pull_request:

jobs:
  linux:
    runs-on: ubuntu-latest
    container:
      image: swift:6.3-bookworm
      # Some tests need an IPv6 loopback, and a skipped test is a failure.
      options: --sysctl net.ipv6.conf.all.disable_ipv6=0
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
          generate-run-shell: false
      - run: bash .ci/run

  macos:
    runs-on: macos-26
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      # The servers that InteropTests needs are set up for Debian, so the Linux job runs those.
      - run: bash .ci/no-skips swift test --filter '^MartletTests'
      - run: swift run Playground

  ios:
    runs-on: macos-26
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: xcodebuild build -scheme MartletTesting -destination 'generic/platform=iOS' CODE_SIGNING_ALLOWED=NO
