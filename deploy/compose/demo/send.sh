#!/bin/bash
# Sends a shop's events, about 50 a second. Every fifth batch is sent twice, and every twentieth has a bad event.
# usage: WRITE_KEY=... send.sh URL
set -u
url=$1
names=("Product Viewed" "Product Viewed" "Product Viewed" "Product Added" "Checkout Started" "Order Completed")

event() {
  printf '{"type":"track","messageId":"%s","userId":"user-%d","event":"%s",' \
    "$1" $((RANDOM % 500)) "${names[RANDOM % ${#names[@]}]}"
  printf '"properties":{"total":%d},"context":{"app":{"version":"7.%d.0"}}}' $((RANDOM % 200)) $((RANDOM % 3))
}

post() { curl -fsS -o /dev/null --max-time 10 -u "$WRITE_KEY:" "$url/v1/batch" -d "{\"batch\":[$1]}"; }

for ((round = 0; ; round++)); do
  batch=$(for i in {1..50}; do event "demo-$EPOCHREALTIME-$i" && printf ,; done)
  ((round % 20)) || batch+="{\"type\":\"track\",\"messageId\":\"demo-$EPOCHREALTIME\",\"event\":\"No User\"}"
  post "${batch%,}"
  ((round % 5)) || post "${batch%,}"
  sleep 1
done
