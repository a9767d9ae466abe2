# Everything that builds and tests crashdb, without root. See docs/install.md.
name: crashdb
channels:
  - conda-forge
dependencies:
  # The toolchain.
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  # Libraries.
  - cli11
  - icu
  - isa-l
  - libabseil
  - libarchive
  - libgit2
  - libpqxx
  - llvmdev
  - nlohmann_json
  - pugixml
  - re2
  - tomlplusplus
  - xxhash
  # Programs that crashdb starts.
  - git
  - postgresql
  # Tests.
  - gtest
  - jq
  - make
  - python
  - rapidcheck
