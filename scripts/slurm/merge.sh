#!/usr/bin/env bash
#SBATCH --job-name=warpdiff-merge
# The job that follows the array of submit.sh: merges the shards, and draws the dashboard.
# Usage: merge.sh WARPDIFF RUN-FOLDER SHARDS TEAM-DB
# Exit status: 1 if a shard found something, else 125 if one did not end well, else 0.
set -euo pipefail

warpdiff=$1 run=$2 shards=$3 team=$4
databases=() found=0 trouble=0
for ((i = 1; i <= shards; i++)); do
  [[ ! -e $run/shard-$i.db ]] || databases+=("$run/shard-$i.db")
  case $(cat "$run/shard-$i.status" 2>/dev/null) in
  0) ;;
  1) found=1 ;;
  *)
    echo "Shard $i did not end well; see $run/shard-$i.log" >&2
    trouble=1
    ;;
  esac
done
((${#databases[@]})) || exit 125
# The merges of two arrays may run on two nodes, and SQLite does not keep those apart.
exec 9>>"$team.lock"
flock 9 || exit 125
"$warpdiff" merge "${databases[@]}" --db "$team"
"$warpdiff" list --db "$team"
"$warpdiff" dashboard -o "$(dirname "$team")/dashboard.html" --db "$team" || trouble=1
exit $((found ? 1 : trouble ? 125 : 0))
