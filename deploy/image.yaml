# What the image runs unless you mount a folder of your own at /etc/oncelog: every service, on the embedded log.
data_dir: /var/lib/oncelog
access: {http: "0.0.0.0:8080", grpc: "0.0.0.0:8081"}
admin: {http: "127.0.0.1:8090", grpc: "127.0.0.1:8091"}
sources:
  - {name: app, write_keys: ["${ONCELOG_WRITE_KEY}"]}
flows:
  - {name: all, events: ["*"]}
