#!/usr/bin/env bash
# The tables and figures of Bhatti, Ahmad and Park (2021). An interrupted run resumes.
# LABELS has the columns `text`, `label` and `topic`, which holds each post's claim-hashtag.
# usage: [ENCODERS=...] [SIZES=...] [SEEDS=3] papers/claim-hashtags.sh LABELS OUTPUT [flags for argmine]
set -euo pipefail
labels=$1 output=$2
shift 2
search='search.learning_rate=[2e-5,5e-5]'
encoders=${ENCODERS:-premise+$search,premise+base=distilbert/distilbert-base-uncased+$search}
others='boosted,boosted-bigrams,boosted-embeddings,cnn+search.dropout=[0.3,0.5]'
evaluate=("${ARGMINE:-argmine}" evaluate "$labels" --no-claim --filters --split 0.3 --format table "$@")

echo "Table 3, and across claims: trained on each claim alone, and tested on every claim"
"${evaluate[@]}" --across topic --recipe "$others,$encoders" -o "$output/claims"
echo "Figure 3: the learning curve"
"${evaluate[@]}" --learning-curve "${SIZES:-1000,2000,3000,4000}" --seeds "${SEEDS:-3}" --recipe premise -o "$output/curve"
