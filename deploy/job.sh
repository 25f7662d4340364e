#!/bin/bash
# The batch script of slurm.sh and array.sh: job.sh allocation|shard|merge RESLINK OUT THREADS ARGUMENTS
# THREADS is the user's --threads, or empty.
# It runs reslink, passes signals on, and requeues the Slurm job if reslink was drained before it finished.
kind=$1 reslink=$2 out=$3 threads=$4
shift 4

# The CPU mask is the job's share only where the site binds tasks, so it is no more than a limit.
within_mask() {
  local mask
  mask=$(OMP_NUM_THREADS='' OMP_THREAD_LIMIT='' nproc)
  echo $(($1 < 1 ? 1 : $1 < mask ? $1 : mask))
}

# Runs as each Slurm task: work RESLINK OUT THREADS
# shellcheck disable=SC2317
work() {
  # SLURM_GTIDS lists the tasks on this node, which share what the job has here.
  local commas=${SLURM_GTIDS//[!,]/} cpus=$SLURM_CPUS_ON_NODE megabytes=${SLURM_MEM_PER_NODE:-0} memory=() stopping=''
  local tasks=$((${#commas} + 1)) cores
  # Slurm counts a core's second hardware thread even when the job did not ask for it.
  ((SLURM_CPUS_PER_TASK == 0 || cpus < tasks * SLURM_CPUS_PER_TASK)) || cpus=$((tasks * SLURM_CPUS_PER_TASK))
  cores=$(within_mask $(((cpus + tasks - 1 - SLURM_LOCALID) / tasks)))
  ((${3:-0} <= cores || SLURM_PROCID > 0)) ||
    echo "warning: --threads $3 is more than a worker's $cores CPUs. Ask Slurm for --cpus-per-task $3" >&2
  ((megabytes > 0)) || megabytes=$((SLURM_MEM_PER_CPU * cpus))
  # Without a limit from Slurm, a lone worker finds the node's memory by itself.
  ((megabytes > 0 || tasks == 1)) || megabytes=$(awk '/^MemTotal:/ { print int($2 / 1024) }' /proc/meminfo)
  ((megabytes == 0)) || memory=(--memory="$((megabytes * 9 / 10 / tasks))M")
  # With a trap, the shell stays until the worker has drained.
  trap 'stopping=yes' TERM USR1
  # A worker that was killed, as for want of memory, starts again. One that gave up by itself does not.
  for _ in {1..10}; do
    "$1" worker --connect="$2" --threads="${3:-$cores}" "${memory[@]}"
    if [ $? -le 128 ] || [ -n "$stopping" ]; then break; fi
  done
  # So srun fails only when Slurm does.
  return 0
}

progress() { wc -c -- "$out"/.reslink/*_"$part"*.journal 2>/dev/null; }

part=all requeue='' ended='' broken='' retried=''
if [ "$kind" = shard ]; then
  set -- "$@" --index="$SLURM_ARRAY_TASK_ID" --threads="${threads:-$(within_mask "$SLURM_CPUS_ON_NODE")}"
  megabytes=${SLURM_MEM_PER_NODE:-0} part="${SLURM_ARRAY_TASK_ID}of"
  ((megabytes > 0)) || megabytes=$((SLURM_MEM_PER_CPU * SLURM_CPUS_ON_NODE))
  # It goes first, so that the user's own wins.
  ((megabytes == 0)) || set -- "$1" --memory="$((megabytes * 9 / 10))M" "${@:2}"
fi
retry=$out/slurm-$SLURM_JOB_ID.retry
! rm -- "$retry" 2>/dev/null || retried=yes
before=$(progress)
"$reslink" "$@" &
main=$!
# TERM comes from scancel, preemption or a lost node, and Slurm knows whether to requeue after those.
trap 'ended=yes; kill -TERM $main 2>/dev/null' TERM
trap 'requeue=yes; kill -USR1 $main 2>/dev/null' USR1
trap 'requeue=yes broken=yes; kill -USR1 $main 2>/dev/null' USR2

if [ "$kind" = allocation ]; then
  # Slurm 22.05 does not pass --cpus-per-task on by itself. Without it, a site may bind a task to one core of its share.
  cpus=()
  if [ -n "$SLURM_CPUS_PER_TASK" ]; then
    cpus=(--cpus-per-task="$SLURM_CPUS_PER_TASK")
  elif scontrol show config | grep -q '^TaskPlugin .*affinity'; then
    cpus=(--cpu-bind=none)
  fi
  # srun would inherit --export=NONE, and have no PATH. When no worker is left, there is nothing to wait for.
  {
    signal=USR1
    srun --export=ALL --no-kill --kill-on-bad-exit=0 --wait=0 "${cpus[@]}" \
      bash -c "$(declare -f within_mask work); work \"\$@\"" work "$reslink" "$out" "$threads" || signal=USR2
    kill -$signal $$ 2>/dev/null
  } &
fi

# A trap would cut wait short, and bash then loses the status of a child that ends in that moment.
while kill -0 $main 2>/dev/null; do sleep 0.25; done
trap '' USR1 USR2
wait $main
status=$?
# USR1 kills reslink while it is still reading its input.
[ $status != $((128 + $(kill -l USR1))) ] || status=75
[ $status = 75 ] && [ -n "$requeue" ] && [ -z "$ended" ] && [ "$kind" != merge ] || exit $status

if [ "$(progress)" != "$before" ]; then
  echo "Requeueing, to continue the job." >&2
elif [ -n "$broken" ] && [ -z "$retried" ] && touch -- "$retry"; then
  # Slurm takes minutes to notice a dead node, and gives it to jobs meanwhile.
  echo "Requeueing once, since srun failed and a node may be down." >&2
else
  echo "No task was finished in this run, so another would not help. See above, or ask for more --time." >&2
  exit $status
fi
# The bare id of an array's last task would requeue the whole array.
[ -z "$SLURM_ARRAY_JOB_ID" ] || SLURM_JOB_ID=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
# Without Incomplete, this would revive a job that was cancelled a moment ago.
scontrol requeue Incomplete "$SLURM_JOB_ID" || rm -f -- "$retry"
exit $status
