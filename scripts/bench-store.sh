#!/usr/bin/env bash
# Times `list` and `dashboard` on a database of 1,000,000 divergences and 1,000 bugs.
# The rows are made up, in the shape of 100 nights of campaigns.
set -euo pipefail
export LC_ALL=C
root=$(cd "$(dirname "$0")/.." && pwd)
source "$root/scripts/packages.sh"
need sqlite3
warpdiff=${WARPDIFF:-$root/build/warpdiff}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$warpdiff" fuzz --device cpu --toolchain host-gcc --family arith --count 1 --no-triage --db big.db &>log ||
  { cat log >&2 && exit 125; }
"$warpdiff" gen --seed 2 --family arith --format stored >kernel
sqlite3 -bail big.db >/dev/null <<'END'
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -400000;
BEGIN;
CREATE TEMP VIEW numbers AS SELECT value AS n FROM generate_series(1, 1000000);
INSERT INTO campaigns (started, finished, version, generator, seed, settings, machine, device,
    device_name, arch, kernels, seconds)
  SELECT strftime('%Y-%m-%dT%H:%M:%fZ', started, n || ' days'), finished, version, generator, n,
    settings, machine, device, device_name, arch, 320000, 28800
  FROM campaigns, (SELECT n FROM numbers LIMIT 99);
INSERT INTO blocks (campaign, number, kernels, families, snapshot, seconds)
  SELECT 1 + (n - 1) / 10000, n, 32, '{"arith": 20, "index": 12}', 1, n % 10000 * 2.88 FROM numbers;
-- Only the bugs' kernels are read, so the others are short.
INSERT INTO kernels (id, seed, family, ops, unit_index, text)
  SELECT n, n, 'arith', 50, 0, iif(n <= 1000, CAST(readfile('kernel') AS TEXT), hex(zeroblob(500)))
  FROM numbers WHERE n <= 250000;
INSERT INTO bugs (id, title, status, kind, stage, toolchain, arch, kernel, ops, bad_build, detail,
    hits, campaign, created)
  SELECT n, 'ptxas: example ' || n || ' gives the wrong value', 'new', 'wrong-value', 'ptxas',
    'ptxas@13.0', 'sm_90', n, 50, 'nvrtc@13.0 | ptxas@13.0', 'out0[0]: expected 1, got 2', 0, c.id, started
  FROM (SELECT n FROM numbers LIMIT 1000) JOIN campaigns c ON c.id = 1 + (n - 1) / 10;
INSERT INTO divergences (campaign, kernel, build, symptom, detail, tries, repeats, state, stage, bug,
    reduce_seconds)
  SELECT 1 + (n - 1) / 10000, 1 + (n - 1) % 250000, 'nvrtc@13.0 | ptxas@13.0 -O' || ((n - 1) / 250000),
    'wrong-value', 'out0[0]: expected 1, got 2', 5, 5, 'grouped', 'ptxas',
    iif(n > 1000 AND n % 20 = 7, 1, 1 + (n - 1) % 1000), 0
  FROM numbers;
INSERT INTO replays (bug, toolchain, arch, result, at)
  SELECT id, 'ptxas@12.' || (n - 1), 'sm_90', iif((id + n) % 3, 'fails', 'absent'), created
  FROM bugs, (SELECT n FROM numbers LIMIT 10);
UPDATE bugs SET hits = (SELECT count(*) FROM divergences WHERE bug = bugs.id);
COMMIT;
END
echo "$(sqlite3 big.db 'SELECT count(*) FROM divergences') divergences," \
  "$("$warpdiff" list --json --db big.db | wc -l) bugs, $(du -m big.db | cut -f1) MB"

measure() {
  local TIMEFORMAT="$1: %R s (CPU: %U s user, %S s system)"
  for _ in 1 2 3; do time "$warpdiff" "$@" --db big.db >/dev/null; done 2>&1
}
measure list
measure dashboard -o page.html
