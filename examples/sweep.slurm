#!/bin/bash
# One sweep as a Slurm array; a task that is requeued goes on where it stopped. To join the parts:
#
#     sbatch --dependency=afterany:$(sbatch --parsable examples/sweep.slurm configs/sweep.json) \
#         --wrap 'settle report results/sweep'
#
#SBATCH --array=1-4
#SBATCH --gpus=1
#SBATCH --time=01:00:00
#SBATCH --requeue
exec settle run "$1" --resume --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
