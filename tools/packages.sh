# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that the project uses. environment.yml has conda-forge's names.

BUILD_PACKAGES=(
  g++ cmake ninja-build pkg-config git postgresql
  libabsl-dev libarchive-dev libcli11-dev libgit2-dev libicu-dev libisal-dev libpq-dev libpqxx-dev
  libpugixml-dev libre2-dev libtomlplusplus-dev libxxhash-dev llvm-dev nlohmann-json3-dev
)
TEST_PACKAGES=(libgtest-dev libgmock-dev librapidcheck-dev jq python3 procps)
LINT_PACKAGES=(clang-format-19 clang-tidy-19 shellcheck)
BENCH_PACKAGES=(ripgrep zstd time)

# Installs those of the named packages that are missing, through sudo unless run as root.
install_packages() {
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Install these as root, or see docs/install.md for the route without root: ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo "${as_root[@]}")
  fi
  echo "Installing ${missing[*]}" >&2
  local apt=("${as_root[@]}" apt-get -q -o Acquire::Retries=5 -o DPkg::Lock::Timeout=300)
  # One unreachable source need not be one that has these packages.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}
