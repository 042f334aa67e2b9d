#!/usr/bin/env bash
# Times `scan` on about 5 and 50 MB of PTX: as many kernels, and as one long kernel.
# The PTX is what nvcc makes of generated kernels, over and over.
set -euo pipefail
export LC_ALL=C PATH=$PATH:/usr/local/cuda/bin
root=$(cd "$(dirname "$0")/.." && pwd)
warpdiff=${WARPDIFF:-$root/build/warpdiff}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for seed in {1..8}; do
  "$warpdiff" gen --seed "$seed" --family arith >kernel.cu
  nvcc -w -arch=sm_90 -ptx kernel.cu
  cat kernel.ptx >>seeds.ptx
done

# write BYTES JOINED: repeats the kernels. If JOINED is 1, their bodies are scopes of one kernel.
write() {
  awk -v bytes="$1" -v joined="$2" '
    /\.(entry|func) / { in_head = 1 }
    /^\{/ { in_head = 0 }
    !(joined && in_head) && !/^\.(version|target|address_size)/ { lines[++count] = $0 }
    END {
      print ".version 8.0\n.target sm_90\n.address_size 64"
      if (joined) print ".entry all() {"
      while (written < bytes)
        for (i = 1; i <= count; i++) {
          line = lines[i]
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
