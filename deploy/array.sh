#!/bin/bash
set -eo pipefail
usage="Runs a job as shards, which need no network: a Slurm array for each of its stages, and then a merge.
A shard drains before the wall time, and requeues itself until it is done.

Usage: $0 SHARDS [SBATCH OPTIONS] -- infer|sweep|weights ARGUMENTS --out DIR
Example: $0 100 --time 1:00:00 -- infer recording.csv --out result"
here=$(dirname "$(readlink -f "$0")")
case ${1:-} in
  '' | 0* | *[!0-9]*) [ "${1:-}" = --help ] || [ "${1:-}" = -h ] || { echo "$usage" >&2 && exit 2; } ;;
  *) shards=$1 && shift ;;
esac
# shellcheck source=deploy/arguments.sh
source "$here/arguments.sh"

# This also finds an option that infer takes and shard does not.
shard=(shard "${job[@]:1}" --of "$shards")
[ "${job[0]}" != weights ] || shard+=(--weights)
plan=$("$reslink" "${shard[@]}" --index 0 --dry-run --json 2>/dev/null) || {
  "$reslink" "${shard[@]}" --index 0 --dry-run >/dev/null || true
  refuse "the job cannot run as shards. They have no coordinator, so for --listen use slurm.sh"
}
stages=$(planned stages) threads=$(planned threads_asked) force=()
for word in "${job[@]}"; do [ "$word" != --force ] || force=(--force); done

# submit LOG ARGUMENTS: a job that waits for the one before it. Only the first keeps the user's --dependency.
ids=() after=()
submit() {
  local id status=0
  id=$("${sbatch[@]}" --array="0-$((shards - 1))" --output="$logs/$1" "${options[@]}" "${after[@]}" "${@:2}") ||
    status=$?
  if [ -z "$id" ]; then
    [ ${#ids[@]} = 0 ] || echo "error: only a part of the job was submitted. To stop it: scancel ${ids[*]}" >&2
    exit "$status"
  fi
  echo "$id"
  ids+=("${id%%;*}") after=(--dependency="afterany:${id%%;*}")
  return "$status"
}

mkdir -p -- "$out"
echo "The results and the logs will be in $out. The Slurm jobs of the shards and of the merge are:" >&2
for ((stage = 1; stage <= ${stages:=1}; stage++)); do
  only=()
  [ "$stages" = 1 ] || only=(--stage "$stage")
  # Under --wait a failed shard fails sbatch. The rest should still run, since the merge names what is missing.
  submit slurm-%A-shard-%a.log "$here/job.sh" shard "$reslink" "$out" "$threads" "${shard[@]}" "${only[@]}" || true
done
# Its own --array overrides one that the user gave to repeat some shards.
submit slurm-%A-merge.log --array=0 "$here/job.sh" merge "$reslink" "$out" "" merge --out="$out" "${force[@]}"
echo "To stop them all: scancel ${ids[*]}" >&2
