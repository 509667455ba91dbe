#!/usr/bin/env bash
# Installs what building and testing need and is not there yet. Safe to run again.
#
#   tools/setup.sh [build] [test] [peers]      (default: build)
#
# build  LLVM, MLIR and clang 22
# test   Chromium, OpenSSH, nginx, curl, and .venv with numpy, pytest, Playwright and the linters
# peers  the system packages that the checks against other tools need
set -euo pipefail
cd "$(dirname "$0")/.."

BUILD_PACKAGES=(build-essential pkg-config clang-22 lld-22 llvm-22-dev libclang-22-dev
    libmlir-22-dev mlir-22-tools libpolly-22-dev libzstd-dev zlib1g-dev libxml2-dev libffi-dev)
TEST_PACKAGES=(chromium curl fonts-dejavu-core nginx-light openssh-client openssh-server)
PEER_PACKAGES=(libnewlib-dev libstdc++-arm-none-eabi-dev time iproute2 zstd)

say() { echo "setup: $*" >&2; }
fail() { say "$*"; exit 1; }

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        fail "sudo is missing. Run this as root, then try again: $*"
    fi
}

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "not a Debian system, so these packages, or their equals, are taken to be there: $*"
        return
    fi
    local package missing=()
    for package; do
        [[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" == installed* ]] ||
            missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    say "installing with apt-get: ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
        install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
        fail "apt-get failed. Debian 12 has LLVM 22 in its updates; elsewhere see apt.llvm.org."
}

setup_build() {
    command -v cargo >/dev/null || fail "Rust is missing. Install 1.95 or later with rustup."
    command -v npm >/dev/null || fail "Node.js is missing. Install version 20 or later, with npm."
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        fail "python3 must be Python 3.10 or later."
    install_packages "${BUILD_PACKAGES[@]}"
}

setup_test() {
    install_packages "${TEST_PACKAGES[@]}"
    # The copy of the list is made last, so an install that was cut short is done again.
    cmp -s tests/requirements.txt .venv/requirements.txt && return
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    say "installing into .venv: $(grep -v '^#' tests/requirements.txt | xargs)"
    [ -x .venv/bin/pip ] || python3 -m venv .venv
    .venv/bin/pip install --quiet --no-compile --requirement tests/requirements.txt >&2
    cp tests/requirements.txt .venv/requirements.txt
}

for part in "${@:-build}"; do
    case "$part" in
    build) setup_build ;;
    test) setup_test ;;
    peers) install_packages "${PEER_PACKAGES[@]}" ;;
    *) fail "unknown part '$part'; the parts are build, test and peers" ;;
    esac
done
