# Keeps the default branch's history in the branch whyslow-history, and judges pull requests by the limits learnt from it.
# Copy branch.sh to .github/whyslow-branch.sh. Put the repository that you take whyslow from for OWNER/whyslow.
name: Benchmarks
on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
jobs:
  track:
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # This installs whyslow, fetches all commits, and uploads a report on the push as a whole.
      - uses: OWNER/whyslow@main
        with:
          mode: measure
      # The steps that have the token build nothing.
      - run: .github/whyslow-branch.sh fetch
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - id: track
        name: Track each commit of the push
        env:
          BEFORE: ${{ github.event.before }}
          # Hosted runners come with several CPUs. That hardly moves counts; do not pool them for times.
          WHYSLOW_MACHINE: github-ubuntu-24.04
        run: |
          commits=HEAD
          if git merge-base --is-ancestor "$BEFORE" HEAD 2>/dev/null; then commits="$BEFORE..HEAD"; fi
          # A commit that does not build is recorded too, so the push comes before the verdict.
          whyslow track "$commits" || status=$?
          echo "status=${status:-0}" >>"$GITHUB_OUTPUT"
      - name: Keep the results
        env:
          GITHUB_TOKEN: ${{ github.token }}
          STATUS: ${{ steps.track.outputs.status }}
        run: |
          .github/whyslow-branch.sh push
          whyslow history --format markdown >>"$GITHUB_STEP_SUMMARY"
          exit "$STATUS"
  compare:
    if: github.event_name != 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: history
        name: Fetch the learnt limits, if there are any yet
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          .github/whyslow-branch.sh limits >"$RUNNER_TEMP/limits.json"
          if [ -s "$RUNNER_TEMP/limits.json" ]; then echo "args=--limits $RUNNER_TEMP/limits.json" >>"$GITHUB_OUTPUT"; fi
      - uses: OWNER/whyslow@main
        with:
          args: ${{ steps.history.outputs.args }}
