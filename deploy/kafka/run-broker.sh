#!/bin/sh
# Runs one Apache Kafka node, broker and controller, in the foreground. The first start formats its folder.
# usage: CLASSPATH='KAFKA/libs/*' run-broker.sh SERVER_PROPERTIES
set -eu
properties=$1
setting() { sed -n "s/^$1=//p" "$properties" | tail -n 1; }

# Kafka's releases log through Log4j, and the tests' class path through SLF4J's own logger.
at_level() { echo "-Dlog4j2.level=$1 -Dorg.slf4j.simpleLogger.defaultLogLevel=$1"; }

# A killed broker is still the leader in its own metadata. Started like that, Kafka 4.4 resumes the commits that were
# under way, then drops their markers when its old session expires, and read_committed consumers stop for good.
# So let the controller expire that session before the broker starts. In a cluster, the other controllers do.
fence_earlier_broker() {
  log=$(mktemp)
  JDK_JAVA_OPTIONS=$(at_level info) timeout 100 java kafka.Kafka "$properties" \
    --override process.roles=controller --override "listeners=$(setting listeners | grep -o 'CONTROLLER://[^,]*')" \
    --override "advertised.listeners=CONTROLLER://$(setting controller.quorum.voters | cut -d@ -f2)" \
    --override broker.session.timeout.ms=200 --override broker.heartbeat.interval.ms=50 >>"$log" 2>&1 &
  until grep -q 'Activated periodic tasks' "$log"; do
    kill -0 $! || { cat "$log" >&2 && exit 1; }
    sleep 0.2
  done
  sleep 2
  kill $!
  wait $! || true
  rm "$log"
}

JDK_JAVA_OPTIONS=$(at_level warn)
export JDK_JAVA_OPTIONS
if [ ! -f "$(setting log.dirs)/meta.properties" ]; then
  java kafka.tools.StorageTool format --cluster-id b25jZWxvZy1sb29wYmFjaw --config "$properties" >/dev/null
elif ! setting controller.quorum.voters | grep -q ,; then
  fence_earlier_broker
fi
exec java kafka.Kafka "$properties"
