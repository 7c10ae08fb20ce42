#!/usr/bin/env bash
# The table of Not-NUTs (Hoang and Vu) from WNUT-2020 Task 2's zip. An interrupted run resumes.
# Everything is chosen on the validation set. The test set is scored once, at the end, unless TEST=no.
# RESPLIT=yes first joins train and validation and divides them 90 to 10, as the paper's submission did.
# usage: [LARGE=...] [BASE=...] [SMALL=...] [EPOCHS=2] [SEED=0] [UNLABELLED=FILE] papers/not-nuts.sh ZIP OUTPUT [flags for train]
set -eo pipefail
argmine=${ARGMINE:-argmine}
large=${LARGE:-FacebookAI/roberta-large}
base=${BASE:-FacebookAI/roberta-base}
small=${SMALL:-sentence-transformers/all-MiniLM-L6-v2}
output=$2
unzip -qoj "$1" '*/train.tsv' '*/valid.tsv' '*/test.tsv' -d "$output"
shift 2
flags=("$@")
train=$output/train.tsv valid=$output/valid.tsv test=$output/test.tsv
if [ "$RESPLIT" = yes ]; then
    awk -v to="$output" 'NR > 1 { print >(to (NR % 10 ? "/nine-tenths" : "/tenth") ".tsv") }' "$train" "$valid"
    train=$output/nine-tenths.tsv valid=$output/tenth.tsv
fi
models=()
commands=

# Makes a model by the command that follows its name, unless that command, after the same ones, has made it.
make() {
    models+=("$output/$1")
    commands+="${*:2};"
    if [ "$(cat "$output/$1.made" 2>/dev/null)" != "$commands" ]; then
        "$argmine" "${@:2}" -o "$output/$1"
        echo "$commands" >"$output/$1.made"
    fi
}
train() {
    make "$1" train "$train" --validation "$valid" --epochs "${EPOCHS:-2}" --seed "${SEED:-0}" --recipe "${@:2}" "${flags[@]}"
}
# A name, an encoder, its learning rate, and how its last four layers are combined. A first phase unsettles RoBERTa.
last_four() {
    train "$1" "informative+head_epochs=0+pooling.layers=[-1,-2,-3,-4]+pooling.combine=$4" \
        --set "defaults.base=$2" --set "defaults.learning_rate=$3"
}

for baseline in svm naive-bayes logistic; do train $baseline $baseline --words-only; done
SEED=$((SEED + 2)) last_four large-averaged "$large" 2e-5 average
SEED=$((SEED + 1)) last_four base-joined "$base" 3e-5 join
train base informative --base "$base"
members=("${models[@]:3}")
train small informative --base "$small"
train small-global-local informative+global-local --base "$small"
singles=("${models[@]:3}")
make vote ensemble "${members[@]}" --rule vote
make average ensemble "${members[@]}" --rule average
make by-length ensemble "${singles[@]}" --by-length "$valid" --keep 3
# The teacher's answers on each half of a post show the student which words inform.
awk -F '\t' '$3 ~ /INFORMATIVE/ {
    count = split($2, words, " ")
    for (at = 1; at <= count; at++) printf "%s%s", words[at], (at == int(count / 2) || at == count ? "\n" : " ")
}' "$train" >"$output/halves.txt"
EPOCHS=$((2 * ${EPOCHS:-2})) train student informative --base "$small" --teacher "$output/average" \
    --unlabelled "${UNLABELLED:-$(dirname "$0")/../data/covid-posts.txt}" --unlabelled "$output/halves.txt"

echo "Validation. It chose the epochs, and the members of by-length, so it flatters that most."
"$argmine" evaluate "$valid" "${models[@]/#/--model=}" -o "$output/validation" --format table
if [ "${TEST:-}" != no ]; then
    echo "Test. predictions.txt is by the majority vote, as the paper's submission was."
    "$argmine" evaluate "$test" "${models[@]/#/--model=}" -o "$output/test" --format table
    "$argmine" classify "$test" --model "$output/vote" --labels-only >"$output/predictions.txt"
fi
