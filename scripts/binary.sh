#!/usr/bin/env bash
# Prints the warpdiff that came with these scripts: built in the source tree, unpacked from the
# archive, or installed. With none of those, it is the one on PATH.
root=$(dirname "$(realpath "$0")")/..
for binary in "$root"/{build,bin,../../bin}/warpdiff; do
  if [[ -x $binary ]]; then exec realpath "$binary"; fi
done
echo warpdiff
