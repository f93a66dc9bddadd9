name: oncelog-deploy
channels: [conda-forge]
dependencies:
  - docker-compose=5
  - etcd
  - kubernetes-helm=4
  - kubernetes-server=1.34
