#!/usr/bin/env bash
# Takes the measurements of docs/performance.md that need a real GPU, and checks exactness on it.
#
#   scripts/measure-gpu.sh OUT [BASELINE COMMAND...]
#
# OUT must be new. A baseline command is timed beside the sweeps. RESTARTS=N shrinks the sweeps.
# KAREL_MODEL=FILE names a model of 128 dimensions to decode with, in place of the built-in one.
set -euo pipefail
[ $# -ge 1 ] || { sed -n '2,7p' "$0" >&2; exit 2; }
out=$1
shift
mkdir "$out"
out=$(cd "$out" && pwd)
restarts=${RESTARTS:-10000}
root=$(cd "$(dirname "$0")/.." && pwd)
manifest=$root/Cargo.toml
options=(--release --features latent --manifest-path "$manifest")

cargo build "${options[@]}"
target=$(cargo metadata --format-version 1 --no-deps --manifest-path "$manifest" |
    sed 's/.*"target_directory":"\([^"]*\)".*/\1/')
karel=$target/release/karel-gpu

# Runs a command, and adds its wall time, start-up included, to seconds.txt.
timed() {
    local name=$1 TIMEFORMAT="$1 %R"
    shift
    { time "$@" >"$out/$name.out" 2>"$out/$name.log"; } 2>&1 | tee -a "$out/seconds.txt"
}

"$karel" devices | tee "$out/devices.txt"
sweep=("$karel" sweep --k 1000 --restarts "$restarts" --json)
timed sweep-gpu-first-run "${sweep[@]}" --device gpu
timed sweep-gpu "${sweep[@]}" --device gpu
timed sweep-gpu-2-threads "${sweep[@]}" --device gpu --threads 2
timed sweep-cpu "${sweep[@]}" --device cpu
cmp "$out/sweep-gpu.out" "$out/sweep-cpu.out"
[ $# -eq 0 ] || timed baseline "$@"
echo "Each task on the GPU, then on the CPU:"
cat "$out/sweep-gpu.log" "$out/sweep-cpu.log"

timed table-4.1 "$karel" reproduce table-4.1 --space programmatic --device gpu --out "$out/reproduction"
timed profile "$karel" profile --k 1000 --restarts $(((restarts + 4) / 5)) --batch 1e5,1e6,4e6 \
    --device gpu --out "$out/profile"

for method in hc cebs hprl; do
    timed "profile-$method" "$karel" profile --space latent --method "$method" ${KAREL_MODEL:+--model "$KAREL_MODEL"} \
        --task doorkey --restarts $(((restarts + 4) / 5)) --batch 1e5 --device gpu
done
"$karel" vae dataset --out "$out/leaps.jsonl"
timed train "$karel" vae train --data "$out/leaps.jsonl" --out "$out/vae" --dim 256 --max-time "${TRAIN_TIME:-10m}" --device gpu
if python3 -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
    for d in 64 128 256; do timed "pytorch-$d" python3 "$root/scripts/pytorch_baseline.py" "$d"; done
else
    echo "No PyTorch with CUDA: its baseline is left out."
fi
CI=true timed exactness cargo test "${options[@]}" --test integration -- \
    --include-ignored conformance:: agreement:: scans:: composed:: latent::checkpoints::
echo "Everything agrees. The figures are in $out."
