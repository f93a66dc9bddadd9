name: oncelog-lint
channels: [conda-forge]
dependencies:
  - clang-tools=22.1
