# For pull requests from forks, with fork-comment.yml. This half runs the fork's code, and can write nothing.
name: Measure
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
  measure:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/whyslow@main
        with:
          mode: measure
