#!/usr/bin/env bash
# The tables and figures of Bhatti, Ahmad and Park (2021). An interrupted run resumes.
# LABELS has the columns `text`, `label` and `topic`, which holds each post's claim-hashtag.
# usage: [ENCODERS=...] [RATES=...] [SIZES=...] [SEEDS=3] papers/claim-hashtags.sh LABELS OUTPUT [flags for argmine]
set -euo pipefail
labels=$1 output=$2
shift 2
argmine=${ARGMINE:-argmine}
encoders=${ENCODERS:-premise,premise+base=distilbert/distilbert-base-uncased+learning_rate=2e-5}
evaluate=("$argmine" evaluate "$labels" --no-claim --filters --split 0.3 --format table "$@")

echo "Table 3, and across claims: each model on each claim alone, tested on every claim"
"${evaluate[@]}" --across topic --recipe "boosted,boosted-bigrams,boosted-embeddings,cnn,$encoders" -o "$output/claims"
echo "Figure 3: the learning curve"
"${evaluate[@]}" --learning-curve "${SIZES:-1000,2000,3000,4000}" --seeds "${SEEDS:-3}" --recipe "${encoders%%,*}" \
    -o "$output/curve"
