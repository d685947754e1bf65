# What the steps that run git share.
# shellcheck shell=bash
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

# shellcheck disable=SC2034  # For those that source this.
server=${GITHUB_SERVER_URL%/}

# Every repository of the workspace, with its submodules.
repositories() { find "$GITHUB_WORKSPACE" -name .git -prune -printf '%h\0'; }

# In a `container:` job the workspace is another user's, and git then refuses it. Before 2.38, git takes this setting only
# from a file, so the step gets a global one of its own that includes the real ones.
trust_workspace() {
  local own="$RUNNER_TEMP/whyslow-gitconfig" file folder
  local real=("${XDG_CONFIG_HOME:-${HOME:-}/.config}/git/config" "${HOME:-}/.gitconfig")
  [[ -z "${GIT_CONFIG_GLOBAL:-}" ]] || real=("$GIT_CONFIG_GLOBAL")
  : >"$own"
  for file in "${real[@]}"; do git -C / config --file "$own" --add include.path "$file"; done
  while IFS= read -r -d '' folder; do
    git -C / config --file "$own" --add safe.directory "$(realpath "$folder")"
  done < <(repositories)
  export GIT_CONFIG_GLOBAL=$own
}

# The header by which git sends $TOKEN, as actions/checkout writes it.
authorization() { printf 'AUTHORIZATION: basic %s' "$(printf 'x-access-token:%s' "$TOKEN" | base64 -w0)"; }
