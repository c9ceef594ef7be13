#!/bin/sh
# wait-for.sh LABEL...: returns once `record` has noted each label. It fails if one takes more than 30 seconds.
for label; do
    tries=300
    until grep -qsFx "$label" "${0%/*}"/fired/*.label; do
        tries=$((tries - 1))
        [ "$tries" -gt 0 ] || exit 1
        sleep 0.1
    done
done
