# Sampled profiles of each pull request and each push, kept for a month as the artifacts sampled-report and
# sampled-profiles. The comment links to both.
name: Profiles
on:
  pull_request:
  merge_group:
  push:
    branches: [main]
permissions:
  contents: read
  pull-requests: write
  statuses: write
jobs:
  profiles:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install perf
        run: command -v perf || { sudo apt-get update && sudo apt-get install -y "linux-tools-$(uname -r)"; }
      - uses: OWNER/whyslow@main
        with:
          name: sampled
          args: --measure instructions,samples
          lower-perf-event-paranoid: true
          retention-days: 30
