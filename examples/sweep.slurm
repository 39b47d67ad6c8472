#!/bin/bash
# One sweep as a Slurm array; a task that is requeued goes on where it stopped. To join the parts:
#
#     sbatch --dependency=afterany:$(sbatch --parsable examples/sweep.slurm configs/sweep.json) \
#         --wrap 'settle report results/sweep'
#
# The sweep has four parts, or one for each task of a larger array. Slurm does not tell a task that
# is sent again how many there were, so give any number but four after the config:
#
#     sbatch --array=3 examples/sweep.slurm configs/sweep.json
#     sbatch --array=7 examples/sweep.slurm configs/sweep.json 10
#
#SBATCH --array=1-4
#SBATCH --gpus=1
#SBATCH --time=01:00:00
#SBATCH --requeue
parts=${2:-$((SLURM_ARRAY_TASK_COUNT > 4 ? SLURM_ARRAY_TASK_COUNT : 4))}
exec settle run "$1" --resume --shard "$SLURM_ARRAY_TASK_ID/$parts"
