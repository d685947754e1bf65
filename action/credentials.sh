#!/usr/bin/env bash
# By default actions/checkout leaves its token in git's configuration, where any build could read it.
#   credentials.sh hide      takes it out, and says in which files it was
#   credentials.sh restore   puts $TOKEN back into $HIDDEN_IN, for the job's later steps
# shellcheck source=action/git.sh
source "$(dirname "$0")/git.sh"

key="http.$server/.extraheader"

hide() {
  local folder origin value files=()
  trust_workspace
  while IFS= read -r -d '' folder; do
    # Since its version 6, the header is in a file that the repository's own includes.
    while IFS= read -r -d '' origin && IFS= read -r -d '' value; do
      [[ "${value,,}" == authorization:* ]] || continue
      origin=$(cd "$folder" && realpath "${origin#file:}")
      git -C / config --file "$origin" --unset-all "$key" || true
      if [[ "$value" == "$(authorization)" ]]; then
        files+=("$origin")
      else
        # To keep it anywhere in this job would be to keep it where a build can look.
        echo "::notice title=whyslow::The checkout's token was removed for good, since it is not the input 'token'."
      fi
    done < <(git -C "$folder" config --local --includes --show-origin -z --get-all "$key" 2>/dev/null)
  done < <(repositories)
  ((${#files[@]} == 0)) || output files "$(printf '%s\0' "${files[@]}" | base64 -w0)"
}

restore() {
  local file
  while IFS= read -r -d '' file; do
    # Not by `git config`, whose arguments anyone can list.
    printf '[http "%s/"]\n\textraheader = %s\n' "$server" "$(authorization)" >>"$file"
  done < <(base64 -d <<<"$HIDDEN_IN")
}

if [[ "$1" == hide ]]; then hide; else restore; fi
