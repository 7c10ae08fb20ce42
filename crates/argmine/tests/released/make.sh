#!/usr/bin/env bash
# Saves, with a released argmine, what every later one must still open.
# usage, from this folder: ./make.sh ARGMINE
set -euo pipefail
argmine=$1
root=$(realpath ../../../..)
mkdir -p "$("$argmine" --version | cut -d ' ' -f 2)"
cd "$_"
head -n 61 "$root/data/invented/policies.csv" >labels.csv
head -n 61 "$root/examples/posts.csv" | sed '1s/area/flag/' >posts.csv
"$argmine" train labels.csv --recipe logistic --label-column stance --class-weights -o stance
"$argmine" train labels.csv --recipe naive-bayes --label-column role --no-claim --class-weights -o roles
printf 'text,label\nban cars,for\nno cars,for\nshops close,against\n' | "$argmine" train - --recipe forest -o forest
"$argmine" train labels.csv --base "$root/crates/argmine-encoder/tests/golden/bert" --lora --label-column role --no-claim -o encoder
for model in roles forest encoder; do
    "$argmine" classify posts.csv --model $model --precision f32 | head -n 5 >$model.jsonl
done
"$argmine" mine posts.csv --claim "Cars should be banned." --by flag --model stance --role-model roles --reason-model encoder -o mined
rm -r mined/.argmine/work labels.csv ./*/.argmine/lock
