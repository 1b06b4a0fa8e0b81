#!/bin/sh
# Play seven council members and five operators, in the current folder. What is done already is kept.
set -eu
port=$1
umask 077
mkdir -p council
echo "only a trial" >council/passphrase.txt

for member in cc1 sc1 sc2 pc1 pc2 co1 co2; do
    [ -e council/$member.key ] || deepseed council keygen council/$member.key \
        --name $member --role ${member%?} --regime $member --passphrase-file council/passphrase.txt
done
for place in br ch in jp za; do
    [ -e nodes/$place/identity.json ] || deepseed node init nodes/$place --name $place \
        --operator operator-$place --jurisdiction $place --regime $place --address "127.0.0.1:$port"
    port=$((port + 2))
done
[ -e council/network.json ] || deepseed council found council/*.public.json nodes/*/public.json \
    --name Trial -o council/network.json
