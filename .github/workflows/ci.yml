name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  DENO_NO_UPDATE_CHECK: "1"

jobs:
  test:
    name: Test on ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag names the version
        if: github.ref_type == 'tag'
        run: diff <(echo "$GITHUB_REF_NAME") <(jq -r '"v" + .version' deno.json)
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os == 'Linux'
        with:
          init-shell: none
      # It fetches the Dotprompt cases, the model servers and the other systems, and skips no test. Only root on Linux can
      # give the lab's servers their own accounts and mounts.
      - name: Check and test, as root
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq && sudo apt-get install -qq debian-archive-keyring
          sudo env "PATH=$PATH" DEBIAN_MIRROR=https://deb.debian.org/debian .ci/run
      - name: Test
        if: runner.os == 'macOS'
        run: scripts/dev test
      # In the same checkout and account, which gives the bundle that was just tested, byte for byte.
      - name: Compile and package
        if: github.ref_type == 'tag' && runner.os == 'Linux'
        run: |
          for task in compile package; do
            sudo --preserve-env=GITHUB_SERVER_URL,GITHUB_REPOSITORY env "PATH=$PATH" scripts/dev "$task"
          done
          sudo chown -R "$USER" dist
          mv dist/promptssh-*.tgz dist/release/
          cd dist/release
          sha256sum promptssh-*.tgz >>SHA256SUMS
      - uses: actions/upload-artifact@v7
        if: github.ref_type == 'tag' && runner.os == 'Linux'
        with:
          name: release
          path: dist/release/
          if-no-files-found: error

  binary:
    name: Try the binary on ${{ matrix.runner }}
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: dist/release
      - name: Install it with the release's script
        run: PROMPTSSH_RELEASE="file://$PWD/dist/release" sh dist/release/install.sh "$RUNNER_TEMP/prefix"
      # Homebrew may have no bottle of tmux for an Intel Mac, and conda-forge has one for each of the four systems.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Fetch Deno and the servers, for the lab
        run: |
          micromamba create --yes --quiet --prefix "$RUNNER_TEMP/lab" --override-channels --channel conda-forge tmux socat
          mkdir -p .tools
          ln -s "$RUNNER_TEMP/lab/bin/tmux" "$RUNNER_TEMP/lab/bin/socat" .tools/
          PATH=$PWD/.tools:$PATH sh scripts/dependencies bench
          scripts/dev start --version
      - name: Run a prompt, why and the key against sshd
        run: |
          elevate=
          [ "$RUNNER_OS" != Linux ] || elevate=sudo
          $elevate env "PATH=$PWD/.tools:$PATH" "PROMPTSSH_UNDER_TEST=$RUNNER_TEMP/prefix/bin/promptssh" \
            deno test -A --no-check tests/release_program_test.ts
      - name: Install and test the formula
        if: runner.os == 'macOS'
        # Homebrew builds few bottles for Intel Macs, and `brew test` wants some. The binary itself has passed by now.
        continue-on-error: ${{ matrix.runner == 'macos-15-intel' }}
        env:
          HOMEBREW_NO_AUTO_UPDATE: "1"
        run: |
          brew tap-new --no-git local/trial
          sed "s|$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME|file://$PWD/dist/release|" \
            dist/release/promptssh.rb >"$(brew --repository local/trial)/Formula/promptssh.rb"
          brew install local/trial/promptssh
          brew test local/trial/promptssh

  publish:
    name: Publish
    if: github.ref_type == 'tag'
    needs: binary
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check SHA256SUMS
          case $GITHUB_REF_NAME in *-*) early=true ;; *) early=false ;; esac
          gh release create "$GITHUB_REF_NAME" ./* --verify-tag --generate-notes --prerelease="$early"
