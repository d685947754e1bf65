#!/usr/bin/env bash
# Puts whyslow on the PATH: from $PACKAGE, from the cache that was restored to $PREFIX, or by building it.
# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"
sources=$(realpath "$(dirname "$0")/..")

install_package() {
  local file=$PACKAGE
  if [[ "$PACKAGE" =~ ^https?:// ]]; then
    file="$RUNNER_TEMP/$(basename "${PACKAGE%%\?*}")"
    curl --fail --silent --show-error --location --retry 3 --output "$file" "$PACKAGE"
  fi
  [[ -f "$file" ]] || fail "The package is not there. Give a path in the workspace, or a URL."
  if [[ -n "$PACKAGE_SHA256" && "$(sha256sum <"$file")" != "${PACKAGE_SHA256,,}  -" ]]; then
    fail "The package does not have the checksum that package-sha256 gives."
  fi
  if [[ "$file" == *.deb ]]; then
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$(realpath "$file")"
    return
  fi
  mkdir -p "$PREFIX"
  tar -xf "$file" -C "$PREFIX"
  program=$(find "$PREFIX" -path '*/bin/whyslow' -print -quit)
  [[ -n "$program" ]] || fail "The package holds no bin/whyslow. Give one that make package built."
  # What cmake --install fills does not carry the libraries.
  [[ -d "${program%/bin/whyslow}/libexec/whyslow/lib" ]] || "$sources/scripts/install-packages.sh" build
}

build_unless_cached() {
  program="$PREFIX/bin/whyslow"
  # These bring the libraries too, which a cached build needs as well.
  "$sources/scripts/install-packages.sh" build
  [[ ! -x "$program" ]] || return 0
  cmake -S "$sources" -B "$RUNNER_TEMP/whyslow-build" --preset default
  cmake --build "$RUNNER_TEMP/whyslow-build"
  cmake --install "$RUNNER_TEMP/whyslow-build" --prefix "$PREFIX"
}

program=whyslow
if [[ -n "$PACKAGE" ]]; then install_package; else build_unless_cached; fi
"$program" --version
[[ "$program" == whyslow ]] || dirname "$program" >>"$GITHUB_PATH"
