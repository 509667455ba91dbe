#!/usr/bin/env bash
# Installs what building and testing need and is not there yet. Safe to run again.
#
#   tools/setup.sh [build] [test] [peers]      (default: build)
#
# toolchain  clang, LLVM and MLIR 22, an old C library and Node.js, in .toolchain
# build      those, and Rust unless there is a recent one
# test       Chromium, OpenSSH, nginx, curl, and .venv with numpy, pytest, Playwright and the linters
# peers      the system packages that the checks against other tools need
#
# Only `peers` needs root. The rest comes from conda-forge, and stays within the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

TOOLCHAIN=$PWD/.toolchain
PATH=$TOOLCHAIN/bin:$PATH
LLVM=22.1.0
RUST=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
case $(uname -m) in
aarch64) PLATFORM=linux-aarch64 ;;
*) PLATFORM=linux-64 ;;
esac
# The sysroot is the oldest glibc that the programs run on; the Makefile names it too.
BUILD_PACKAGES=("llvmdev=$LLVM" "clangdev=$LLVM" "lld=$LLVM" "sysroot_$PLATFORM=2.28"
    "gxx_impl_$PLATFORM=14" zlib zstd-static libffi libxml2-devel nodejs=24)
PEER_PACKAGES=(libnewlib-dev libstdc++-arm-none-eabi-dev time iproute2 zstd debootstrap)

say() { echo "setup: $*" >&2; }
fail() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null; }

conda_forge() {
    has micromamba || fail "micromamba is missing. It is one file and needs no root: see" \
        "mamba.readthedocs.io, put it on PATH, and run this again."
    micromamba "$@" --channel conda-forge --quiet
}

# provide NAME PACKAGE...: installs the packages into .toolchain/NAME, and then runs finish_NAME.
provide() {
    local name=$1 prefix=$TOOLCHAIN/$1
    shift
    # The record is made last, so an install that was cut short is done again.
    local record="$prefix $* $(declare -f "finish_$name")"
    [ "$(cat "$prefix.installed" 2>/dev/null)" != "$record" ] || return 0
    say "installing into .toolchain/$name: $*"
    rm -rf "$prefix" "$prefix.installed"
    conda_forge create --yes --prefix "$prefix" "$@" >&2 || fail "micromamba could not install that."
    "finish_$name" "$prefix"
    echo "$record" >"$prefix.installed"
}

# Puts programs into the one folder that goes on PATH.
expose() { ln -sf "$@" "$TOOLCHAIN/bin"; }

finish_llvm() {
    # Alone, since only its archives are linked, and not the shared library that it depends on.
    local mlir
    mlir=$(conda_forge search --json "mlir=$LLVM" | grep -m1 -o '"url": *"[^"]*' | cut -d'"' -f4)
    conda_forge install --yes --prefix "$1" "$mlir" >&2
    # Without these names the linker takes the archives, and the programs need none of the three.
    find "$1" \( -name libstdc++.so -o -name libz.so -o -name libzstd.so \) -delete
    expose "$1"/bin/{llvm-config,node,npm,npx}
    # The tests of the passes look for it where Debian has it.
    ln -s ../libexec/llvm/FileCheck "$1/bin"
    ln -sf "$1/bin/llvm-ar" "$TOOLCHAIN/bin/ar"
    local flags=(--no-default-config --sysroot "$(echo "$1"/*-conda-linux-gnu/sysroot)"
        --start-no-unused-arguments -fuse-ld=lld --end-no-unused-arguments)
    wrap c++ "$1/bin/clang++" "${flags[@]}"
    # The last, since tools/cc takes it for a sign that all is there.
    wrap cc "$1/bin/clang" "${flags[@]}"
}

wrap() {
    local script=$TOOLCHAIN/bin/$1
    shift
    printf '#!/bin/sh\nexec %s "$@"\n' "${*@Q}" >"$script.new"
    chmod +x "$script.new"
    mv "$script.new" "$script"
}

finish_rust() { expose "$1"/bin/{cargo,cargo-clippy,cargo-fmt,clippy-driver,rustc,rustdoc,rustfmt}; }
finish_servers() { expose "$1"/bin/{curl,ssh,ssh-keygen,sshd} "$1/sbin/nginx"; }
finish_python() { :; }

setup_toolchain() { provide llvm "${BUILD_PACKAGES[@]}"; }

setup_build() {
    setup_toolchain
    local found
    found=$(rustc --version 2>/dev/null | cut -d' ' -f2) || true
    printf '%s\n' "$RUST" "$found" | sort --check=quiet --version-sort || provide rust "rust=$RUST"
}

# Without root it only fails.
install_system_packages() {
    local package missing=() as_root=()
    has dpkg-query || return 1
    for package; do
        [[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" == installed* ]] ||
            missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    [ "$(id -u)" = 0 ] || as_root=(sudo --non-interactive)
    "${as_root[@]}" true 2>/dev/null || return 1
    say "installing with apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
            install -y -qq --no-install-recommends "${missing[@]}" >&2
}

setup_servers() {
    provide servers curl nginx openssh
    # Only root's sshd separates privileges, for which it needs this user and this folder.
    [ "$(id -u)" = 0 ] || return 0
    mkdir -p /var/empty
    id sshd &>/dev/null || useradd --system --shell /usr/sbin/nologin sshd
}

setup_venv() {
    # The copy of the list is made last, so an install that was cut short is done again.
    cmp -s tests/requirements.txt .venv/requirements.txt && return
    local python=python3
    # Debian and Ubuntu keep a part of `venv` in a package of its own.
    if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
        provide python python=3.11
        python=$TOOLCHAIN/python/bin/python3
    fi
    say "installing into .venv: $(grep -v '^#' tests/requirements.txt | xargs)"
    [ -x .venv/bin/pip ] || "$python" -m venv .venv
    .venv/bin/pip install --quiet --no-compile --requirement tests/requirements.txt >&2
    cp tests/requirements.txt .venv/requirements.txt
}

# conda-forge has no Chromium, and Ubuntu's is a snap.
setup_browser() {
    [ -z "${CHROMIUM:-}" ] && ! has chromium || return 0
    grep -qx ID=debian /etc/os-release && install_system_packages chromium fonts-dejavu-core && return
    .venv/bin/playwright install --only-shell chromium >&2 ||
        fail "Playwright could not fetch its Chromium. Install one, and name it in CHROMIUM."
}

mkdir -p "$TOOLCHAIN/bin"
# Cargo may start several of these at once.
exec 9>"$TOOLCHAIN/lock"
flock 9

for part in "${@:-build}"; do
    case "$part" in
    toolchain) setup_toolchain ;;
    build) setup_build ;;
    test)
        setup_servers
        setup_venv
        setup_browser
        ;;
    peers)
        install_system_packages "${PEER_PACKAGES[@]}" ||
            fail "install these packages, or their equals, as root: ${PEER_PACKAGES[*]}"
        ;;
    *) fail "unknown part '$part'; the parts are toolchain, build, test and peers" ;;
    esac
done
