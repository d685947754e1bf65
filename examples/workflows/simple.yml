# One comment and one status on each pull request. Put the repository that you take whyslow from for OWNER/whyslow.
name: Benchmarks
on:
  pull_request:
    # With the last two, the label accept-regression takes effect at once.
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
permissions:
  contents: read
  pull-requests: write
  statuses: write
concurrency:
  group: whyslow-${{ github.ref }}
  cancel-in-progress: true
jobs:
  whyslow:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/whyslow@main
