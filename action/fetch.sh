#!/usr/bin/env bash
# Finds the two commits: a pull request's head and its merge base, or a push and what was there before. It fetches all
# that they need, since the step that builds them has no token.
# shellcheck source=action/git.sh
source "$(dirname "$0")/git.sh"

trust_workspace
if ! git rev-parse --git-dir >/dev/null; then
  fail "git finds no repository that it can use here, and says why above. actions/checkout must come before this step."
fi

# The token is in git's environment alone. Credentials that the checkout kept come first, since GitHub refuses two.
with_token() {
  local host=${server#*://} count=${GIT_CONFIG_COUNT:-0}
  if [[ -z "$TOKEN" ]] || git config --get-urlmatch http.extraheader "$server/" | grep -qi '^authorization:'; then
    "$@"
    return
  fi
  (
    export "GIT_CONFIG_KEY_$count=http.$server/.extraheader" "GIT_CONFIG_VALUE_$count=$(authorization)"
    count=$((count + 1))
    if ! git config core.sshCommand >/dev/null; then
      export "GIT_CONFIG_KEY_$count=url.$server/.insteadOf" "GIT_CONFIG_VALUE_$count=git@${host%%[:/]*}:"
      count=$((count + 1))
    fi
    GIT_CONFIG_COUNT=$count GIT_TERMINAL_PROMPT=0 "$@"
  )
}

fetch() { with_token git fetch --quiet --no-tags --no-recurse-submodules "$@"; }

# Prints the commit, which it fetches if need be.
commit_of() {
  git rev-parse --verify --quiet --end-of-options "$1^{commit}" ||
    { fetch --end-of-options origin "$1" && git rev-parse 'FETCH_HEAD^{commit}'; }
}

# What checking a commit out would fetch: the files that a partial clone lacks, those in LFS, and submodules' commits.
# If something cannot be had, whyslow says so where it matters.
fetch_contents() {
  local missing entry path
  missing=$(git rev-list --objects --no-walk --missing=print "$1" | sed -n 's/^?//p')
  [[ -z "$missing" ]] || fetch --no-write-fetch-head --stdin origin <<<"$missing" || true
  if git config filter.lfs.smudge >/dev/null && git grep -qF filter=lfs "$1" -- ':(glob)**/.gitattributes'; then
    with_token git lfs fetch origin "$1" || true
  fi
  while IFS= read -r -d '' entry; do
    path=${entry#*$'\t'}
    [[ "$entry" == 160000* && -e "$path/.git" ]] || continue
    entry=${entry%%$'\t'*}
    (cd "./$path" && commit_of "${entry##* }" >/dev/null && fetch_contents "${entry##* }") </dev/null || true
  done < <(git ls-tree -r -d -z "$1")
}

cd "$(git rev-parse --show-toplevel)"
# actions/checkout fetches one commit, and for a pull request that is GitHub's trial merge.
if [[ "$(git rev-parse --is-shallow-repository)" == true ]]; then
  fetch --unshallow origin "$(git rev-parse HEAD)" ||
    fail "The history cannot be fetched. The input 'token' needs 'contents: read'." 3
fi

head=$(commit_of "${HEAD_COMMIT:-HEAD}") || fail "The pull request's head cannot be fetched. It may have been replaced." 3
if [[ -n "$BASE" ]]; then
  base=$(commit_of "$BASE") || fail "The input 'base' names no commit of this repository."
elif [[ "$TARGET_COMMIT" =~ [^0] ]] && target=$(commit_of "$TARGET_COMMIT"); then
  base=$(git merge-base "$target" "$head") || fail "The change has no history in common with its target. Give the input 'base'."
elif [[ -n "$HEAD_COMMIT" ]]; then
  fail "The pull request's target cannot be fetched." 3
else
  base=$(git rev-parse --verify --quiet "$head^") || fail "The first commit has nothing to be compared with."
fi

fetch_contents "$base"
fetch_contents "$head"
output base "$base"
output head "$head"
