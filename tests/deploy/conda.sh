# shellcheck shell=bash
# conda_environment NAME PACKAGE... installs the packages from conda-forge once, and prints where.
conda_environment() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tidings/$1
    if [[ ! -d $prefix/conda-meta ]]; then
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "${@:2}" >&2 ||
            return
    fi
    echo "$prefix"
}
