#!/bin/bash
# Runs a deck to its end, in as many turns in the queue as it takes:
#
#   sbatch --ntasks=512 --time=12:00:00 requeue.slurm DECK FOLDER [KEY=VALUE ...]
#
#SBATCH --job-name=pumice
#SBATCH --requeue
#SBATCH --open-mode=append

pumice=${PUMICE:-pumice}
launcher=${PUMICE_LAUNCHER:-mpirun} # or "srun --mpi=pmix"
margin=${PUMICE_MARGIN:-120}        # pumice ends this many seconds before the job's limit
usage="usage: sbatch requeue.slurm DECK FOLDER [KEY=VALUE ...]"
deck=${1:?$usage} folder=${2:?$usage}
shift 2

end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs="$SLURM_JOB_ID" --format=%e)
if [[ $end =~ ^[0-9]+$ ]]; then
  left=$((end - $(date +%s)))
  set -- "$@" time.wall_limit=$((left > margin ? left - margin : left / 2))
fi

# After SIGTERM, mpirun waits twice this long for the ranks to write their checkpoint; by default, 2 seconds in all.
export OMPI_MCA_odls_base_sigkill_timeout=12
$launcher "$pumice" run "$deck" "$@" --out "$folder" --restart &
run=$!

# The script must outlive the run, or Slurm kills the ranks at once.
trap 'kill -USR1 $run' USR1
trap 'terminated=$(date +%s)' TERM
while kill -0 $run 2>/dev/null; do wait $run; done
wait $run
status=$?

# SIGTERM before the limit is scancel, or a pre-emption that Slurm requeues by itself. Launchers call it a failure.
if [[ $terminated ]]; then
  [[ $left ]] && ((terminated >= end)) || exit $status
elif ((status != 0)); then
  exit $status
fi
if grep -Eq '^  "reason": "(wall_limit|signal)"' "$folder/summary.json"; then
  scontrol requeue "$SLURM_JOB_ID"
fi
