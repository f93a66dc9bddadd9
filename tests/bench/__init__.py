"""The pipeline benchmark: oncelog beside Kafka Streams. See docs/development.md."""
