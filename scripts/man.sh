#!/usr/bin/env bash
# Prints the man page, made from the --help of a warpdiff and of its commands.
# Usage: scripts/man.sh build/warpdiff
set -euo pipefail
export LC_ALL=C
warpdiff=$1
overview=$("$warpdiff" --help)
version=$("$warpdiff" --version)
common='--db=|--config=|--json |-h, --help '

escape() {
  sed -e 's/\\/\\e/g; s/-/\\-/g; s/…/.../g; s/"/\\(dq/g; s/`/\\(ga/g' -e "s/'/\\\\(aq/g; s/^\./\\\\\&./"
}

# Turns each "  name   meaning" into a tagged paragraph.
tags() { sed -E 's/^  (([^ ]| [^ ])+)  +/.TP\n\\fB\1\\fR\n/'; }

# The lines of a help text from after a heading to the next blank one.
part() { sed -n "/^$1:/,/^\$/{/^ /p}"; }

describe() {
  local help
  help=$("$warpdiff" "$1" --help)
  printf '.SS %s\n.ft B\n' "$1"
  part Usage <<<"$help" | escape | sed 's/^ *//; s/ *$//'
  printf '.ft\n.PP\n'
  sed '1,/^$/d; /^Help Options:/,$d' <<<"$help" | escape | sed '$d; s/^$/.PP/'
  part 'Application Options' <<<"$help" | sed -E "/^  ($common)/d" | escape | tags
  printf '.PP\n.EX\n'
  sed '1,/^Application Options:/d' <<<"$help" | sed '1,/^$/d; /^$/d' | escape
  printf '.EE\n'
}

cat <<END
.TH WARPDIFF 1 "" "$version" "User Commands"
.nh
.ad l
.SH NAME
warpdiff \\- find wrong code in CUDA compilers
.SH SYNOPSIS
.B warpdiff
COMMAND [OPTION...]
.SH DESCRIPTION
$(sed -n 3p <<<"$overview" | escape)
$(part Commands <<<"$overview" | escape | tags)
.SH OPTIONS
$(part Options <<<"$overview" | escape | tags)
.PP
Every command also takes these:
$("$warpdiff" list --help | part 'Application Options' | grep -E "^  ($common)" | escape | tags)
.SH COMMANDS
END
for name in $(part Commands <<<"$overview" | awk '$1 != "help" { print $1 }'); do
  describe "$name"
done
cat <<END
.SH EXIT STATUS
$(sed -n 's/^Exit status: //p' <<<"$overview" | escape)
.SH ENVIRONMENT
.TP
.B WARPDIFF_HOME
Where toolchains are installed.
.SH SEE ALSO
.I docs/commands.md
and the other manuals, which are installed in
.IR share/warpdiff .
END
