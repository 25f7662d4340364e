#!/bin/bash
set -eo pipefail
usage="Runs a job in one Slurm allocation, with a worker for each Slurm task and the coordinator beside the first.
It drains before the wall time, and requeues itself until the job is done.

Usage: $0 [SBATCH OPTIONS] -- infer|sweep|weights ARGUMENTS --out DIR
Example: $0 --nodes 4 --cpus-per-task 32 --time 4:00:00 -- infer recording.csv --out result"
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=deploy/arguments.sh
source "$here/arguments.sh"

plan=$("$reslink" "${job[@]}" --dry-run --json 2>/dev/null) || refuse "the dry run failed when it was repeated"
listen=$(planned listen)

nodes=1 named=
set -- "${options[@]}"
while [ $# -gt 0 ]; do
  case $1 in
    -N | --nodes) nodes=${2:-} ;;
    -N*) nodes=${1#-N} ;;
    --nodes=*) nodes=${1#*=} ;;
    -w* | --nodelist* | -F* | --nodefile*) named=yes ;;
  esac
  shift
done
advice="Use 0.0.0.0:${listen##*:}"
case $listen in
  '') job+=(--listen=0.0.0.0) ;;
  0.0.0.0:* | '[::]:'*) ;;
  127.* | '[::1]:'* | '[::ffff:127.'*)
    [ "${nodes#1-}" = 1 ] || refuse "workers on other nodes cannot reach --listen $listen. $advice, or one node"
    sbatch+=(--nodes=1)
    ;;
  *) [ -n "$named" ] || refuse "--listen $listen is one node's address. $advice, or name the nodes with --nodelist" ;;
esac

mkdir -p -- "$out"
echo "The results and the log will be in $out. The Slurm job is:" >&2
exec "${sbatch[@]}" --output="$logs/slurm-%j.log" "${options[@]}" \
  "$here/job.sh" allocation "$reslink" "$out" "$(planned threads_asked)" "${job[@]}"
