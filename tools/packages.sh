# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that the project uses. environment.yml has conda-forge's names.

BUILD_PACKAGES=(
  g++ make cmake ninja-build pkg-config git postgresql
  libabsl-dev libarchive-dev libcli11-dev libgit2-dev libicu-dev libisal-dev libpq-dev libpqxx-dev
  libpugixml-dev libre2-dev libtomlplusplus-dev libxxhash-dev llvm-dev nlohmann-json3-dev
)
TEST_PACKAGES=(libgtest-dev libgmock-dev librapidcheck-dev gdb git-lfs jq procps python3 valgrind)
# Before version 22, clang-tidy spends most of its time in the libraries' headers.
LINT_PACKAGES=(clang-format-19 clang-tidy-22 shellcheck)
BENCH_PACKAGES=(ripgrep zstd time jq)
CI_PACKAGES=(
  ccache dpkg-dev file chromium chromium-driver iproute2 munge nodejs slurm-client slurmctld slurmd
)

# Runs apt-get, through sudo unless as root.
apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -q -o Acquire::Retries=5 -o DPkg::Lock::Timeout=300 "$@" >&2
}

# Installs those of the named packages that are missing.
install_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "Install these as root, or see docs/install.md for the route without root: ${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}" >&2
  # A source that cannot be reached need not be one that has these packages.
  apt_get update || true
  apt_get install -y --no-install-recommends "${missing[@]}"
}
