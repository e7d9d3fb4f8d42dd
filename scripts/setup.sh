#!/bin/sh
# Installs the missing Debian packages of each GROUP given as an argument. Without apt, it only
# lists the packages. It does not install the compiler: GCC 16 must be present.
set -eu

exit_with_usage() {
    echo "usage: $0 GROUP...   (build, python, test, notebooks, lint, coverage, fuzz, bench, package, slurm, kubernetes)" >&2
    exit 2
}

list_packages() {
    case $1 in
    build)
        echo binutils libc6-dev make pkg-config libglib2.0-dev libgsl-dev zlib1g-dev libhdf5-dev \
            libarchive-dev libdeflate-dev libyaml-dev libjansson-dev libcsv-dev libsqlite3-dev \
            tzdata
        ;;
    python)
        echo python3 python3-numpy python3-h5py python3-pandas python3-matplotlib python3-jinja2 \
            python3-yaml
        ;;
    test)
        list_packages python
        echo libcmocka-dev python3-pytest python3-pytest-xdist python3-xarray python3-h5netcdf \
            python3-netcdf4 python3-selenium chromium chromium-driver python3-jsonschema groff-base git
        ;;
    notebooks)
        list_packages python
        echo python3-nbclient python3-nbformat python3-ipykernel
        ;;
    coverage) echo gcovr ;;
    fuzz) echo clang-22 libclang-rt-22-dev ;;
    lint) echo clang-format-22 clang-tidy-22 python3-flake8 python3-mypy python3-typeshed ;;
    bench) echo valgrind ;;
    package) echo python3 python3-build python3-setuptools python3-wheel python3-pip dpkg-dev ;;
    slurm) echo slurmctld slurmd slurm-client munge iproute2 ;;
    kubernetes) echo openssl iproute2 ;;
    *) exit_with_usage ;;
    esac
}

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

run_as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

[ $# -gt 0 ] || exit_with_usage
required_packages=
for group in "$@"; do
    required_packages="$required_packages $(list_packages "$group")"
done

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so no packages were installed." >&2
    echo "Install your system's equivalents of:$required_packages" >&2
    exit 0
fi

missing_packages=
for package in $required_packages; do
    is_installed "$package" || missing_packages="$missing_packages $package"
done
[ -n "$missing_packages" ] || exit 0

echo "Installing the missing packages:$missing_packages" >&2
# The update fails if any package source is unreachable, but the other sources may be sufficient.
run_as_root apt-get -qq update >&2 || true
# shellcheck disable=SC2086
if ! run_as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends $missing_packages >/dev/null; then
    echo "The packages could not be installed. As root, run: apt-get install$missing_packages" >&2
    exit 1
fi
