# shellcheck shell=bash disable=SC2034,SC2154
# Read by slurm.sh and array.sh. It takes "[SBATCH OPTIONS] -- infer|sweep|weights ARGUMENTS", checks the job while the user
# is still watching, and sets: reslink, out, job (its arguments), options (the user's, for sbatch), logs (out, as a
# pattern of sbatch), and sbatch (the command, with all common options).

refuse() {
  printf 'error: %s\n\n%s\n' "$1" "$usage" >&2
  exit 2
}

case ${1:-} in -h | --help) echo "$usage" && exit ;; esac

options=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
  options+=("$1")
  shift
done
case ${2:-} in infer | sweep | weights) shift ;; *) refuse "after -- comes infer, sweep or weights, with its arguments" ;; esac
job=("$@")

out=
while [ $# -gt 0 ]; do
  case $1 in --out) out=${2:-} ;; --out=*) out=${1#--out=} ;; esac
  shift
done
[ -n "$out" ] || refuse "the job needs --out, in a folder that all nodes see"
[[ $out != *\\* ]] || refuse "--out has a backslash, which Slurm would drop from the name of the log"

built=$here/../target/release/reslink
reslink=$(command -v "${RESLINK:-reslink}" || command -v "${RESLINK:-$built}") ||
  refuse "reslink was not found. Put it on PATH, or set RESLINK to its path"
command -v sbatch >/dev/null || refuse "sbatch was not found. Run this on a Slurm login node"

# Inside another job, Slurm's variables describe that one. sbatch would hand them on, and srun take them as options.
if [ -n "${SLURM_JOB_ID:-}" ]; then
  for name in "${!SLURM_@}" "${!SLURMD_@}" "${!SRUN_@}" "${!SBATCH_MEM_BIND@}"; do
    case $name in
      SLURM_CONF* | SLURM_CLUSTERS | SLURM_JWT | SLURM_SACK_* | SLURM_DEBUG_FLAGS | SLURM_EXIT_ERROR) ;;
      *) unset "$name" ;;
    esac
  done
fi

"$reslink" "${job[@]}" --dry-run >&2

# A field of the dry run's JSON in $plan, or nothing if it is null. Only reslink knows what a job file sets.
planned() { sed -n "s/^  \"$1\": \"\{0,1\}\([^\",]*\).*/\1/p" <<<"$plan" | sed /^null$/d; }

# The user's options come last, and so win. B: sends the signal to job.sh alone, which passes it on.
# Slurm requeues a job that loses a node. Under --no-kill it would not, even if that node ran the coordinator.
logs=${out//%/%%}
sbatch=(sbatch --parsable --job-name=reslink --requeue --no-kill=off --signal=B:USR1@60 --open-mode=append)
