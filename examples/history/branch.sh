#!/usr/bin/env bash
# Keeps whyslow's history in a branch of the origin, for CI without a server.
#   branch.sh fetch   merges the branch's results into this clone's database
#   branch.sh push    adds this clone's results to the branch, with the limits that are learnt from them
#   branch.sh limits  prints those limits, if there are any yet
set -euo pipefail
branch=refs/heads/whyslow-history
fetched=refs/whyslow/history

# The checkout keeps no token, since builds could read it. GitHub refuses two, so one that it did keep is used instead.
if [ -n "${GITHUB_TOKEN:-}" ] && ! git config --get-urlmatch http.extraheader "$(git remote get-url origin)" >/dev/null 2>&1; then
  GIT_CONFIG_VALUE_0="Authorization: Basic $(printf 'x-access-token:%s' "$GITHUB_TOKEN" | base64 -w0)"
  export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.${GITHUB_SERVER_URL:-https://github.com}/.extraheader" GIT_CONFIG_VALUE_0
fi

# Prints one file of the branch, or nothing if there is no such branch yet.
show() {
  local found
  found=$(git ls-remote origin "$branch")
  [ -n "$found" ] || return 0
  git fetch --quiet origin "+$branch:$fetched"
  git show "$fetched:$1"
}

fetch() { show history.jsonl | whyslow history --merge -; }

# If another job pushes first, its results are merged in and the push is tried again.
push() {
  local lines limits tree parent commit
  for _ in 1 2 3 4 5; do
    fetch
    lines=$(whyslow history --export - | git hash-object -w --stdin)
    limits=$(whyslow history --limits - | git hash-object -w --stdin)
    tree=$(printf '100644 blob %s\t%s\n' "$lines" history.jsonl "$limits" limits.json | git mktree)
    parent=$(git rev-parse --quiet --verify "$fetched" || true)
    commit=$(git -c user.name=whyslow -c user.email=whyslow@example.invalid \
      commit-tree "$tree" ${parent:+-p "$parent"} -m "Add the results of $(git rev-parse --short HEAD)")
    git push --quiet origin "$commit:$branch" && return 0
  done
  return 1
}

case "${1:-}" in
  fetch) fetch ;;
  push) push ;;
  limits) show limits.json ;;
  *) echo "usage: $0 fetch|push|limits" >&2 && exit 2 ;;
esac
