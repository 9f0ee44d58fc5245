#!/bin/bash
# Runs a sweep or a search as a Slurm array, a shard for each task of the array:
#
#   sbatch --array=1-8 examples/slurm-array.sh runs/k1000 sweep --k 1000
#   karel-gpu merge runs/k1000/shard-* --out runs/k1000/merged
#
# Add --gpus=1 for a GPU in each task. Submit the same line again to finish shards that were killed.
# To run just some of them, say how many there are: SHARDS=8 sbatch --array=3,5 ...
#SBATCH --job-name=karel-gpu
#SBATCH --output=karel-gpu-%A_%a.log
#SBATCH --open-mode=append
#SBATCH --cpus-per-task=2
#SBATCH --mem=2G
#SBATCH --time=1:00:00
#SBATCH --requeue
set -euo pipefail

out=${1:?give a folder, and then the command of karel-gpu}
shift
shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}
exec karel-gpu "$@" --shard "$shard/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" --out "$out/shard-$shard" \
    --threads "${SLURM_CPUS_PER_TASK:-1}"
