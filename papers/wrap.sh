#!/usr/bin/env bash
# The tables and the figure of WRAP (Feger and Dietze). An interrupted run resumes.
# usage: [FOLDS=6] papers/wrap.sh LABELS HELD_OUT_TOPIC OUTPUT [flags for argmine]
set -euo pipefail
labels=$1 topic=$2 output=$3
shift 3
argmine=${ARGMINE:-argmine}
recipes=length,forest,vanilla+frozen,vanilla,augmented+frozen,augmented,wrap+frozen,wrap,wrap+paper-protocol+frozen
classifiers=(--recipe "${RECIPES:-$recipes,wrap+paper-protocol}" --set "first_stage.without_topic=\"$topic\"")

echo "Tables 4 and 5: cross-topic"
"$argmine" evaluate "$labels" --leave-one-out topic "${classifiers[@]}" -o "$output/cross-topic" --format table "$@"
echo "Tables 4 and 5: closed-topic"
"$argmine" evaluate "$labels" --folds "${FOLDS:-6}" "${classifiers[@]}" -o "$output/closed-topic" --format table "$@"
echo "Table 3 and Figure 2"
"$argmine" pairs "$labels" --hold-out "$topic" --recipe vanilla,augmented,wrap+first_stage.pooling=cls,wrap \
    -o "$output/pairs" --format table "$@"
