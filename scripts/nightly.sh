#!/usr/bin/env bash
# A night's work: replays the stored bugs, fuzzes, bisects and reports the new ones, and draws the
# dashboard. See docs/nightly.md.
# Usage: scripts/nightly.sh FOLDER [FUZZ-OPTION...]
# It needs a GPU, unless --device, the config or WARPDIFF_DEVICE says otherwise.
# Exit status: 1 for a new or regressed bug, else 125 if a step could not be done, else 0.
set -uo pipefail

if (($# == 0)) || [[ $1 == -* ]]; then
  echo "Usage: $0 FOLDER [FUZZ-OPTION...]" >&2
  exit 2
fi
root=$(cd "$(dirname "$(realpath "$0")")/.." && pwd)
warpdiff=${WARPDIFF:-$("$root/scripts/binary.sh")}
folder=$1
shift
db=$folder/warpdiff.db
config=${WARPDIFF_CONFIG:-$root/configs/nightly.yaml}
baseline=(${WARPDIFF_BASELINE:+--baseline "$WARPDIFF_BASELINE"})
found=0 trouble=0 stopped=0
export WARPDIFF_DEVICE=${WARPDIFF_DEVICE:-gpu}

# Some options hold for other steps too.
device=() toolchain=() arch=()
take_option() {
  case $1 in
  --device) device=("$@") ;;
  --toolchain) toolchain=("$@") ;;
  --arch) arch=("$@") ;;
  --baseline) baseline=("$@") ;;
  --config) config=$2 ;;
  --db | --junit)
    echo "$0: $1 cannot be chosen; those files go in $folder" >&2
    exit 2
    ;;
  esac
}
previous=
for word; do
  take_option "$previous" "$word"
  if [[ $word == --*=* ]]; then take_option "${word%%=*}" "${word#*=}"; fi
  previous=$word
done

mkdir -p "$folder" || exit 125
exec 9>"$folder/lock"
if ! flock -n 9; then
  echo "$folder: the last run is still going" >&2
  exit 125
fi
# A new database numbers its bugs from B1 again.
if [[ ! -s $db ]] && ! rmdir "$folder/reports" 2>/dev/null && [[ -e $folder/reports ]]; then
  old=$(mktemp -d "$folder/reports.old-XXXXXX") && mv -T "$folder/reports" "$old" || exit 125
  echo "The reports on an earlier database are kept in $old" >&2
fi
mkdir -p "$folder/reports" || exit 125
trap 'stopped=1; kill -TERM "${child:-}" 2>/dev/null' TERM INT

# run COMMAND ARGUMENT...: passes a signal on to warpdiff, and waits until it has stopped.
run() {
  echo "== warpdiff $*" >&2
  "$warpdiff" "$@" --db "$db" --config "$config" 9>&- &
  child=$!
  while kill -0 "$child" 2>/dev/null; do wait "$child"; done
  wait "$child"
}

# Status 1 is news only from replay and fuzz.
look() {
  if ((stopped)); then
    trouble=1
    return
  fi
  run "$@" "${device[@]}" "${baseline[@]}" --junit "$folder/$1.xml"
  case $? in
  0) ;;
  1) found=1 ;;
  2) exit 2 ;;
  *) trouble=1 ;;
  esac
}

follow_up() {
  run "$@"
  (($? <= 1)) || trouble=1
}

rm -f "$folder"/{replay,fuzz}.xml
if [[ -s $db ]]; then look replay "${toolchain[@]}" "${arch[@]}"; fi
look fuzz "$@"

# Those of an earlier night that was cut short have no report either. One that is not confirmed
# says so itself, and is kept like any other.
for bug in $("$warpdiff" list --db "$db" | awk '$2 == "new" { print $1 }'); do
  report=$folder/reports/$bug
  if ((stopped)) || [[ -e $report/report.md ]]; then continue; fi
  follow_up bisect "$bug" "${device[@]}"
  if ((stopped)); then continue; fi
  follow_up report "$bug" -o "$report" "${device[@]}" "${toolchain[@]}"
done
follow_up dashboard -o "$folder/dashboard.html"
exit $((found ? 1 : trouble ? 125 : 0))
