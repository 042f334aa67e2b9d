#!/usr/bin/env bash
#SBATCH --job-name=warpdiff
#SBATCH --signal=B:TERM@120
#SBATCH --open-mode=append
# One shard of the array that submit.sh submits. It works on the node's own disk, and a task that
# is queued again goes on from what it brought back.
# It needs a GPU, unless --device, the config or WARPDIFF_DEVICE says otherwise.
# Usage: task.sh WARPDIFF RUN-FOLDER SHARDS FUZZ-OPTION...
set -euo pipefail

warpdiff=$1 run=$2 shards=$3
shift 3
shard=$run/shard-$SLURM_ARRAY_TASK_ID
folder=$(mktemp -d -p "${SLURM_TMPDIR:-${TMPDIR:-/tmp}}" warpdiff-shard-XXXXXX)
trap 'rm -rf "$folder"' EXIT
db=$folder/shard.db
for start in "$shard.db" "$run/known.db"; do
  [[ -e $db || ! -e $start ]] || cp "$start" "$db"
done

rm -f "$shard.status"
export WARPDIFF_DEVICE=${WARPDIFF_DEVICE:-gpu}
TMPDIR=$folder "$warpdiff" fuzz ${SLURM_CPUS_PER_TASK:+--jobs "$SLURM_CPUS_PER_TASK"} "$@" --resume \
  --shard "$SLURM_ARRAY_TASK_ID/$shards" --db "$db" &
trap 'kill -TERM $! 2>/dev/null || true' TERM
while kill -0 $! 2>/dev/null; do wait $! || true; done
status=0
wait $! || status=$?
trap '' TERM

if [[ -s $db ]]; then
  trap 'echo "The shard could not be saved. It is still in $db on $HOSTNAME." >&2' EXIT
  "$warpdiff" list --db "$db" # After a kill, this also moves the database's log into the file.
  cp "$db" "$shard.part"
  mv "$shard.part" "$shard.db"
  trap 'rm -rf "$folder"' EXIT
fi
echo "$status" >"$shard.status"
exit "$status"
