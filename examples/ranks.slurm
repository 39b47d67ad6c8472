#!/bin/bash
# One large solve on eight GPUs. Two minutes before its time is up, Slurm sends the ranks SIGTERM;
# they write a checkpoint, and the job goes back in the queue to carry on from it.
#
#     sbatch examples/ranks.slurm scan.json
#     sbatch --nodes=8 examples/ranks.slurm scan.json    # also from a checkpoint of two nodes
#
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --time=04:00:00
#SBATCH --signal=TERM@120
#SBATCH --requeue
#SBATCH --open-mode=append
srun --kill-on-bad-exit settle-mpi run "$1" --split models --resume
code=$?
if [ $code -eq 130 ]; then scontrol requeue "$SLURM_JOB_ID"; fi
exit $code
