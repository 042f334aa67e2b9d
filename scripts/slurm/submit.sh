#!/usr/bin/env bash
# Submits one campaign as a Slurm job array, and a job that then merges it. See docs/nightly.md.
# Usage: scripts/slurm/submit.sh TEAM-DB SHARDS [FUZZ-OPTION...]
# Prints the id of the merge job. TASK_OPTIONS and MERGE_OPTIONS are given to sbatch.
set -euo pipefail

if (($# < 2)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
  echo "Usage: $0 TEAM-DB SHARDS [FUZZ-OPTION...]" >&2
  exit 2
fi
scripts=$(dirname "$(realpath "$0")")
warpdiff=$(realpath -e "$(command -v "${WARPDIFF:-$("$scripts/../binary.sh")}")")
team=$(realpath -m "$1") shards=$2
shift 2
read -ra task_options <<<"${TASK_OPTIONS---gres=gpu:1 --cpus-per-task=16 --time=8:00:00}"
read -ra merge_options <<<"${MERGE_OPTIONS---time=1:00:00}"

mkdir -p "$(dirname "$team")/runs"
run=$(mktemp -d "$(dirname "$team")/runs/$(date +%F)-XXXX")
chmod --reference="$run/.." "$run"
# One copy for all, so that each shard steers clear of the same bugs.
if [[ -e $team ]]; then
  "$warpdiff" merge --bugs-only "$team" --db "$run/known.db" >/dev/null
fi
seed=$(($(od -An -N4 -tu4 /dev/urandom) << 16))
logs=${run//%/%%}

array=$(sbatch --parsable --array="1-$shards" --output="$logs/shard-%a.log" "${task_options[@]}" \
  "$scripts/task.sh" "$warpdiff" "$run" "$shards" --seed "$seed" "$@")
merge=$(sbatch --parsable --dependency="afterany:${array%;*}" --output="$logs/merge.log" \
  "${merge_options[@]}" "$scripts/merge.sh" "$warpdiff" "$run" "$shards" "$team")
echo "Submitted the array ${array%;*}. Its shards and logs go to $run" >&2
echo "${merge%;*}"
