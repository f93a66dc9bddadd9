apiVersion: v2
name: oncelog
description: A pipeline that delivers each tracking event exactly once, on a Kafka that you run
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0" # For the preStop sleep.
