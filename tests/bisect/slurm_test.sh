#!/usr/bin/env bash
# `bisect --launcher srun` on a real one-node Slurm. It needs root and Debian's Slurm, so it runs
# only with CRASHDB_TEST_SLURM=1.
#
# The cluster lives in namespaces of its own: its only network is loopback, and every one of its
# processes ends with this script.
set -euo pipefail
[[ ${CRASHDB_TEST_SLURM:-} == 1 ]] || exit 77
crashdb=$(realpath "$1")

if (($# == 1)); then
  scratch=$(mktemp -d -t crashdb-slurm.XXXXXX)
  trap 'rm -rf "$scratch"' EXIT
  unshare --net --uts --pid --mount-proc --fork --kill-child bash "$0" "$crashdb" "$scratch"
  exit
fi
scratch=$2
cd "$scratch"
export PATH=$PATH:/usr/sbin HOME=$scratch SLURM_CONF=$scratch/slurm.conf CRASHDB_DB=$scratch/none
unset XDG_CACHE_HOME

fail() {
  echo "FAILED: $*" >&2
  tail -n 20 "$scratch"/*.log >&2
  exit 1
}

# eventually WHAT COMMAND...
eventually() {
  local deadline=$((SECONDS + 120))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "$1"
    sleep 0.2
  done
}

node_is_idle() { [[ $(sinfo -h -o %t 2>/dev/null) == idle ]]; }
no_job_is_left() { [[ -z $(squeue -h) ]] && ! pgrep -x -f 'sleep 987' >/dev/null; }
a_job_hangs() { pgrep -x -f 'sleep 987' >/dev/null; }

start_cluster() {
  echo localhost >/proc/sys/kernel/hostname
  ip link set lo up
  # getaddrinfo takes a machine that has only 127.0.0.1 for one without IPv4.
  ip address add 127.0.0.2/8 dev lo
  chmod 755 .
  mkdir state spool
  (umask 077 && head -c 128 /dev/urandom >munge.key)
  munged --foreground --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
    --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed" >munge.log 2>&1 &
  echo CgroupPlugin=cgroup/v1 >cgroup.conf
  cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=3
PartitionName=all Nodes=localhost Default=YES State=UP
END
  eventually 'munge did not start' test -S munge.socket
  slurmctld -D >slurmctld.log 2>&1 &
  slurmd -D >slurmd.log 2>&1 &
  eventually 'Slurm did not start' node_is_idle
}

# Sixteen commits, of which the last five have a bug.
make_history() {
  git init -q -b main repo
  cd repo
  for n in {1..16}; do
    echo "$n" >number
    git add number
    git -c user.name=Test -c user.email=test@example.invalid commit -q -m "Change $n"
  done
  culprit=$(git rev-parse main~4)
  cat >build.sh <<'END'
test -n "$SLURM_JOB_ID" && cp number built
END
  # Its argument is what the bug does.
  cat >repro.sh <<'END'
test -n "$SLURM_JOB_ID" || exit 125
if mkdir "$HOME/preempted" 2>/dev/null; then scancel "$SLURM_JOB_ID"; sleep 60; fi
test "$(cat built)" -ge 12 || exit 0
case $1 in crash) ulimit -c 0; kill -SEGV $$ ;; hang) sleep 987 ;; esac
END
}

bisect=("$crashdb" bisect --json main~15 main --build 'sh build.sh')

# finds WHAT ARGUMENT...
finds() {
  "${bisect[@]}" "${@:2}" >../result.log 2>../bisect.log || fail "$1: bisect failed"
  grep -q "\"first_bad\":\"$culprit\"" ../result.log || fail "$1: wrong result"
  eventually "$1: a job is left" no_job_is_left
}

start_cluster
make_history

# The first run cancels its own job. Believing that run would give a wrong result.
finds 'a crash' --jobs 3 --launcher srun --deterministic -- sh repro.sh crash
[[ -d $HOME/preempted ]] || fail 'no job was cancelled'

finds 'a hang' --jobs 3 --launcher srun --deterministic --timeout 5s -- sh repro.sh hang

status=0
"${bisect[@]}" --launcher 'srun --partition=absent' -- sh repro.sh crash >../result.log 2>../bisect.log || status=$?
[[ $status == 1 && ! -s ../result.log ]] || fail 'a launcher that never works gave a result'
grep -qi partition ../bisect.log || fail "the launcher's complaint is not shown"

for signal in INT KILL; do
  "${bisect[@]}" --launcher srun -- sh repro.sh hang 2>../bisect.log &
  eventually 'the job did not start' a_job_hangs
  kill -s $signal $!
  wait $! 2>/dev/null && fail "SIG$signal was ignored"
  eventually "SIG$signal left the job running" no_job_is_left
done
