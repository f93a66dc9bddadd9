name: oncelog-lint
channels: [conda-forge]
dependencies:
  - clang-tools=22.1
  - clang-22=22.1  # The compiler's own headers, which clang-tidy reads.
