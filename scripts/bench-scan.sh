#!/usr/bin/env bash
# Times `scan` on about 5 and 50 MB of PTX: as many kernels, and as one long kernel.
# The kernels are generated ones, which match far more often than real code does.
set -euo pipefail
export LC_ALL=C
root=$(cd "$(dirname "$0")/.." && pwd)
warpdiff=${WARPDIFF:-$root/build/warpdiff}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for seed in {1..40}; do
  "$warpdiff" gen --seed "$seed" --family arith --format ptx
done >seeds.ptx

# write BYTES JOINED: repeats the kernels. If JOINED is 1, their bodies are scopes of one kernel.
write() {
  awk -v bytes="$1" -v joined="$2" '
    { lines[NR] = $0 }
    END {
      print ".version 8.0\n.target sm_90\n.address_size 64"
      if (joined) print ".entry all() {"
      while (written < bytes)
        for (i = 1; i <= NR; i++) {
          line = lines[i]
          if (line ~ /^\.(version|target|address_size)/) continue
          if (joined && line ~ /^\./) continue
          if (line ~ /\.entry k/) sub(/\.entry k/, ".entry k" ++kernels, line)
          print line
          written += length(line) + 1
        }
      if (joined) print "}"
    }' seeds.ptx >big.ptx
}

TIMEFORMAT='%U %S'
for joined in 0 1; do
  for bytes in 5000000 50000000; do
    write "$bytes" "$joined"
    status=0
    { time "$warpdiff" scan big.ptx --device ptx --toolchain ptxas@all --json &>log; } 2>took || status=$?
    ((status <= 1)) || { tail log >&2 && exit 125; }
    awk -v size="$(stat -c %s big.ptx)" -v joined="$joined" '{
      printf "%-12s %5.1f MB  %5.2f CPU seconds  %5.1f MB/s\n",
        joined ? "one kernel" : "many kernels", size / 1e6, $1 + $2, size / 1e6 / ($1 + $2) }' took
  done
done
