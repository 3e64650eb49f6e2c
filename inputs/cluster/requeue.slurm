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

# After SIGTERM, mpirun would leave the ranks only a second for their checkpoint.
export OMPI_MCA_odls_base_sigkill_timeout=25
$launcher "$pumice" run "$deck" "$@" --out "$folder" --restart &
run=$!

# The script must outlive the run, or Slurm kills the ranks at once.
trap 'kill -USR1 $run' USR1
trap 'cancelled=yes' TERM
while kill -0 $run 2>/dev/null; do wait $run; done
wait $run || exit

reason=$(sed -n 's/^  "reason": "\(.*\)",$/\1/p' "$folder/summary.json")
if [[ ! $cancelled && ($reason == wall_limit || $reason == signal) ]]; then
  scontrol requeue "$SLURM_JOB_ID"
fi
