# One machine builds both sides, and another measures them, such as a quiet one of your own that has no compiler.
name: Benchmarks
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
permissions:
  contents: read
concurrency:
  group: whyslow-${{ github.ref }}
  cancel-in-progress: true
jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build the change and its merge base
        env:
          CHANGE: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
          TARGET: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        # Both are built in one place, so that no path differs. With relative paths in the debug information, the other
        # machine finds the source; for rustc the flag is --remap-path-prefix. A tarball keeps the files' modes.
        run: |
          build() {
            mkdir tree
            git archive "$2" | tar -x -C tree
            make -C tree CFLAGS="-O2 -g -ffile-prefix-map=$PWD/tree=."
            mv tree "$RUNNER_TEMP/$1"
          }
          build old "$(git merge-base "$TARGET" "$CHANGE")"
          build new "$CHANGE"
          tar -cf trees.tar -C "$RUNNER_TEMP" old new
      - uses: actions/upload-artifact@v7
        with:
          name: trees
          path: trees.tar
          retention-days: 1
  measure:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: trees
      # A machine of your own still has the last run's.
      - run: rm -rf old new && tar -xf trees.tar
      - uses: OWNER/whyslow@main
        with:
          base-dir: old
          candidate-dir: new
