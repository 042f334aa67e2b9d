# Installs what is missing on Debian and Ubuntu. The other scripts source this file.
# shellcheck shell=bash

# shellcheck disable=SC2034 # The scripts that source this file use it.
BUILD_PACKAGES=(gcc g++ make pkg-config libglib2.0-dev libsqlite3-dev libyaml-dev)

is_installed() {
  # pkg-config is often there under another package's name, and pip outside any.
  case $1 in
  pkg-config) command -v pkg-config >/dev/null ;;
  python3-pip) python3 -m pip --version &>/dev/null ;;
  *) dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null ;;
  esac
}

is_offered() {
  LC_ALL=C apt-cache policy "$1" 2>/dev/null | grep 'Candidate: [^(]' >/dev/null
}

apt_get() {
  local sudo=()
  [[ $EUID == 0 ]] || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3 -o Dpkg::Use-Pty=0 "$@" >&2 </dev/null
}

update_lists() {
  # One broken source makes this fail, though the others have what is needed.
  [[ ${lists_updated:-} ]] || apt_get update || true
  lists_updated=1
}

# need PACKAGE...: installs those that are missing, or ends the script.
need() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that the likes of these are installed: $*" >&2
    return
  fi
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  update_lists
  apt_get install -y --no-install-recommends "${missing[@]}" && return
  echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
  exit 125
}

# want PACKAGE...: installs those that the distribution has, and goes on without the rest.
want() {
  local package offered=()
  command -v apt-get >/dev/null || return 0
  for package in "$@"; do
    is_installed "$package" && continue
    # Container images come with no package lists at all.
    [[ $(apt-get indextargets) ]] || update_lists
    if is_offered "$package"; then offered+=("$package"); fi
  done
  ((${#offered[@]})) || return 0
  (need "${offered[@]}") || echo "Going on without them." >&2
}
