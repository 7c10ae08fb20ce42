#!/usr/bin/env bash
# Trains built-in models again, and scores them all. An interrupted run resumes.
# usage: models/rebuild.sh PUBLIC_DATA [stance] [roles] [reasons] [informative]
set -euo pipefail
public=$(realpath "$1")
shift
cd "$(dirname "$0")/.."
work=target/models

python3 models/prepare.py "$public" $work
for model in "$@"; do
    train=(cargo run --release -- train --recipe "models/$model.toml")
    case $model in
    stance)
        train+=(--validation "$work/face-validation.csv" --validation "$work/stay-validation.csv")
        "${train[@]}" $work/stance-first.csv -o $work/stance-first
        "${train[@]}" $work/stance-second.csv --base $work/stance-first --learning-rate 6e-4 -o $work/stance
        ;;
    roles) "${train[@]}" $work/roles-train.csv $work/roles-invented.csv -o $work/roles ;;
    *) "${train[@]}" "$work/$model-train.csv" -o "$work/$model" ;;
    esac
    cp "$work/$model"/{argmine.json,adapter.safetensors} "crates/argmine-debate/models/$model"
done
cargo build --release
python3 models/score.py "$public" $work
