#!/usr/bin/env bash
# Runs a command beside a real one-node Slurm, to try the job array without a cluster. Needs root.
# Usage: scripts/slurm/local.sh COMMAND [ARGUMENT...]
# The daemons have a network of their own, which holds only loopback, and end with the command.
set -euo pipefail

if (($# == 0 || EUID != 0)); then
  echo "Usage, as root: $0 COMMAND [ARGUMENT...]" >&2
  exit 2
fi
if (($$ != 1)); then
  # shellcheck source=scripts/packages.sh
  source "$(dirname "$0")/../packages.sh"
  need slurm-wlm iproute2
  folder=$(mktemp -d -t warpdiff-slurm-XXXXXX)
  trap 'rm -rf "$folder"' EXIT
  SLURM_CONF=$folder/slurm.conf unshare --net --uts --pid --mount-proc --kill-child "$0" "$@"
  exit
fi

folder=$(dirname "$SLURM_CONF")
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # With 127.0.0.1 alone, the resolver takes IPv4 to be off.
cat >"$SLURM_CONF" <<END
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=localhost Default=YES State=UP
END
chmod 755 "$folder"
mungekey --create --keyfile="$folder/munge.key"
munged --key-file="$folder/munge.key" --socket="$folder/munge.socket" --seed-file="$folder/munge.seed" \
  --pid-file="$folder/munge.pid" --log-file="$folder/munge.log"
slurmctld
slurmd
for _ in {1..60}; do
  if [[ $(sinfo --noheader --format=%t) == idle ]]; then
    "$@"
    exit
  fi
  sleep 0.5
done
tail "$folder"/*.log >&2
echo "Slurm did not start" >&2
exit 125
