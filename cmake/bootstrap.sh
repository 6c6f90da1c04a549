# shellcheck shell=bash
# shellcheck disable=SC2034
# The set-up that test/run, examples/run and their like share. They source this
# file, which moves to the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# clang-22 brings the C++ library and libgomp with it.
build_packages=(cmake ninja-build clang-22 lld-22 ccache
  llvm-22-dev libmlir-22-dev mlir-22-tools
  libonnx-dev libprotobuf-dev protobuf-compiler libdnnl-dev nlohmann-json3-dev
  libopenmpi-dev openmpi-bin libyaml-cpp-dev)
test_packages=(libgtest-dev libgmock-dev chromium dpkg-dev file git libonnx-testdata
  python3-numpy python3-onnx python3-pytest python3-psutil)
lint_packages=(clang-format-22 clang-tidy-22 git python3-venv)

fail() {
  printf '%s\n' "error: $1" "${@:2}" >&2
  exit 1
}

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# install_missing <package>...
#
# On Debian 12, installs those that are missing. Elsewhere it notes them, and
# the work goes on until a step fails for want of one.
unchecked_packages=()
install_missing() {
  local package missing=() as_root=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! is_debian_12; then
    unchecked_packages+=("${missing[@]}")
    return
  fi

  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      fail "packages are missing, and there is no sudo. As root, run" \
        "  apt-get update && apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  # A source that cannot be reached matters only if a package comes from it.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" ||
    fail "apt could not install the packages. Those of LLVM 22 are in the suite" \
      "bookworm-security, which must be among apt's sources."
}

# fail_setup <message>
fail_setup() {
  ((${#unchecked_packages[@]} > 0)) || fail "$1"
  fail "$1" "This is not Debian 12, so nothing was installed. Install what these" \
    "Debian packages provide, and run this again:" "  ${unchecked_packages[*]}"
}

require_programs() {
  local program
  for program; do
    command -v "$program" >/dev/null || fail_setup "$program is not on the PATH."
  done
}

# A job for each core, as long as each has 2 GiB of memory.
count_jobs() {
  local cores bytes limit
  cores=$(env -u OMP_NUM_THREADS nproc)
  bytes=$(($(getconf _PHYS_PAGES) * $(getconf PAGE_SIZE)))
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit < bytes)); then
    bytes=$limit
  fi
  local fitting=$((bytes >> 31))
  echo $((fitting < 1 ? 1 : fitting < cores ? fitting : cores))
}

preset=default

# configure <option of cmake>...
configure() {
  require_programs cmake ninja clang++-22
  cmake --preset "$preset" --log-level=WARNING "$@" || fail_setup "configuring failed."
}

# build <option of cmake --build>...
build() {
  cmake --build --preset "$preset" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(count_jobs)}" "$@"
}
