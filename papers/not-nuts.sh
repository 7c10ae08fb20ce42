#!/usr/bin/env bash
# The table of Not-NUTs (Hoang and Vu) from WNUT-2020 Task 2's zip. An interrupted run resumes.
# Everything is chosen on the validation set. The test set is scored once, at the end, unless TEST=no.
# usage: [LARGE=...] [SMALL=...] [EPOCHS=2] [UNLABELLED=FILE] [TEST=no] papers/not-nuts.sh ZIP OUTPUT [flags for train]
set -euo pipefail
argmine=${ARGMINE:-argmine}
large=${LARGE:-FacebookAI/roberta-base}
small=${SMALL:-sentence-transformers/all-MiniLM-L6-v2}
unlabelled=()
if [ -n "${UNLABELLED:-}" ]; then unlabelled=(--unlabelled "$(realpath "$UNLABELLED")"); fi
mkdir -p "$2"
unzip -qoj "$1" '*/train.tsv' '*/valid.tsv' '*/test.tsv' -d "$2"
cd "$2"
shift 2
flags=("$@")
models=()

# Makes a model by the command that follows its name, unless it is finished.
make() {
    models+=("$1")
    if [ ! -f "$1/argmine.json" ]; then "$argmine" "${@:2}" -o "$1"; fi
}
train() { make "$1" train train.tsv --validation valid.tsv --epochs "${EPOCHS:-2}" --recipe "${@:2}" "${flags[@]}"; }

for baseline in svm naive-bayes logistic; do train $baseline $baseline --words-only; done
train small informative --base "$small"
train small-global-local informative+global-local --base "$small"
train last-layer informative --base "$large"
train last-four-joined 'informative+pooling.layers=[-1,-2,-3,-4]' --base "$large" --seed 1
train last-four-averaged 'informative+pooling={layers=[-1,-2,-3,-4],combine="average"}' --base "$large" --seed 2
train mean-of-tokens 'informative+pooling.tokens=mean+hidden=[]' --base "$large" --seed 3
train first-and-last 'informative+pooling.layers=[1,-1]+hidden=[768,256]' --base "$large" --seed 4
members=("${models[@]:3}")
make vote ensemble "${members[@]}" --rule vote
make average ensemble "${members[@]}" --rule average
make by-length ensemble "${members[@]}" --by-length valid.tsv --keep 5
train student informative --base "$small" --teacher average "${unlabelled[@]}"

echo "Validation. It chose the epochs, and the members of by-length, so it flatters that most."
"$argmine" evaluate valid.tsv "${models[@]/#/--model=}" -o validation --format table
if [ "${TEST:-yes}" != no ]; then
    echo "Test"
    "$argmine" evaluate test.tsv "${models[@]/#/--model=}" -o test --format table
    "$argmine" classify test.tsv --model vote --labels-only >predictions.txt
fi
