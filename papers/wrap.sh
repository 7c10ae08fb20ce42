#!/usr/bin/env bash
# The tables and the figure of WRAP (Feger and Dietze). An interrupted run resumes.
# DYNAMIC is added to the recipes that train the encoder with the head, as in DYNAMIC=+epochs=2.
# usage: [FOLDS=6] [DYNAMIC=...] papers/wrap.sh LABELS HELD_OUT_TOPIC OUTPUT [flags for argmine]
set -euo pipefail
labels=$1 topic=$2 output=$3
shift 3
argmine=${ARGMINE:-argmine}
classifiers=(--recipe "length,forest" --set "first_stage.without_topic=\"$topic\"")
for recipe in vanilla augmented wrap wrap+paper-protocol; do
    classifiers+=(--recipe "$recipe+frozen" --recipe "$recipe${DYNAMIC:-}")
done

echo "Tables 4 and 5: cross-topic"
"$argmine" evaluate "$labels" --leave-one-out topic "${classifiers[@]}" -o "$output/cross-topic" --format table "$@"
echo "Tables 4 and 5: closed-topic"
"$argmine" evaluate "$labels" --folds "${FOLDS:-6}" "${classifiers[@]}" -o "$output/closed-topic" --format table "$@"
echo "Table 3 and Figure 2"
"$argmine" pairs "$labels" --hold-out "$topic" --recipe vanilla,augmented,wrap+first_stage.pooling=cls,wrap \
    -o "$output/pairs" --format table "$@"
