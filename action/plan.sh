#!/usr/bin/env bash
# Checks the action's inputs, and names its folders, artifacts and cache.
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

[[ "$(uname -s)" == Linux ]] || fail "whyslow needs a Linux runner."
[[ "$MODE" =~ ^(compare|measure|publish)$ ]] || fail "mode must be compare, measure or publish."
[[ -z "$SHARD" || "$SHARD" =~ ^[0-9]+/[0-9]+$ ]] || fail "shard must be I/N, such as 2/4."
[[ -z "$SHARD" || "$MODE" == measure ]] || fail "A shard needs 'mode: measure', and a later job with 'mode: publish'."
[[ "${BASE_DIR:+given}" == "${CANDIDATE_DIR:+given}" ]] || fail "base-dir and candidate-dir go together. Give both."
[[ -z "$BASE_DIR" || -z "$BASE" ]] || fail "base names a commit to build, and base-dir a tree that is built. Give one."
[[ -z "$BASE_DIR" || "$MODE" != publish ]] || fail "'mode: publish' measures nothing. Give base-dir to the job that measures."
if [[ "$MODE" != publish && "$GITHUB_EVENT_NAME" == pull_request_target ]]; then
  fail "pull_request_target would run a fork's code with a token that can write. Measure on pull_request, and publish on workflow_run."
fi

artifact=${NAME//[^A-Za-z0-9_.-]/-}
output artifact "$artifact"
output results "$RUNNER_TEMP/$artifact-results"
output parts "$RUNNER_TEMP/$artifact-parts"
output prefix "$RUNNER_TEMP/whyslow-installed"
if [[ "$MODE" == measure ]]; then
  part=${SHARD:-1/1}
  output contents "part-${part/\//-of-}"
else
  output contents profiles
fi

# A build serves for the same sources on the same release of the system.
cd "$(dirname "$0")/.."
digest=$({
  cat /etc/os-release
  uname -m
  find CMake* cmake engine include scripts/packages.txt src web -name node_modules -prune -o -type f -print0 |
    LC_ALL=C sort -z | xargs -0 sha256sum
} | sha256sum)
output cache-key "whyslow-${digest:0:32}"
