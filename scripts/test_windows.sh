#!/usr/bin/env bash
# Run the library and command-line tests with Windows Python under Wine.
#
#     scripts/test_windows.sh [PYTEST_ARGUMENT]...
#
# Prerequisites: micromamba, uv, and the Debian packages wine, wine64 and binutils-mingw-w64-x86-64.
# The Wine prefix, Python and the dependencies are installed once, under $JINLIN_WINDOWS_CACHE
# (default: ~/.cache/jinlin-windows). The dependencies are reinstalled when their requirements change.
set -euo pipefail
cd "$(dirname "$0")/.."

python_version=3.12
cache_directory=$(realpath -m "${JINLIN_WINDOWS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/jinlin-windows}")
python_directory=$cache_directory/python-$python_version
site_packages=$python_directory/Lib/site-packages

export WINEPREFIX=$cache_directory/prefix WINEDEBUG=-all
# numpy needs the C runtime that ships with Python, not Wine's. Mono, Gecko and the crash debugger are disabled.
export WINEDLLOVERRIDES="ucrtbase,vcruntime140,vcruntime140_1,msvcp140=n,b;mscoree,mshtml,winedbg.exe="
# Wine decodes Unix file names with the locale's encoding.
export LC_ALL=C.UTF-8
# Compiling the imports anew in each process is slow under Wine. The bytecode goes to the cache directory.
unset PYTHONDONTWRITEBYTECODE

install_python() {
    rm -rf "$python_directory"
    micromamba create --yes --quiet --prefix "$python_directory" --override-channels --channel conda-forge \
        --platform win-64 "python=$python_version"
    rm "$python_directory/DLLs/_wmi.pyd" # It calls a function that Wine 8 lacks.
    touch "$python_directory/.installed"
}

create_prefix() {
    rm -rf "$WINEPREFIX"
    wine winecfg -v win10 </dev/null
    # Rust extension modules (polars, pydantic) import ProcessPrng from a DLL that Wine 8 lacks.
    (
        cd "$WINEPREFIX/drive_c/windows/temp"
        printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >exports.def
        x86_64-w64-mingw32-as -o empty.o /dev/null
        x86_64-w64-mingw32-ld --shared -e 0 -o ../system32/bcryptprimitives.dll empty.o exports.def
    )
    touch "$WINEPREFIX/.installed"
}

# uv evaluates environment markers for Windows, and changes only the packages that differ.
sync_dependencies() {
    local target=(--python-platform x86_64-pc-windows-msvc --python-version "$python_version" --quiet)
    uv pip compile pyproject.toml --all-extras --group dev --constraint constraints.txt "${target[@]}" \
        --no-header --no-annotate --output-file "$cache_directory/requirements.txt" >/dev/null
    uv pip sync "$cache_directory/requirements.txt" --target "$site_packages" "${target[@]}"
    echo "$requirements_hash" >"$python_directory/.requirements"
}

for program in micromamba uv wine x86_64-w64-mingw32-ld; do
    if ! command -v "$program" >/dev/null; then
        echo "$program is not on PATH. The prerequisites are listed at the top of $0." >&2
        exit 1
    fi
done

mkdir -p "$cache_directory"
requirements_hash=$(cat pyproject.toml constraints.txt | sha256sum)
(
    flock 9
    {
        [ -e "$python_directory/.installed" ] || install_python
        [ -e "$WINEPREFIX/.installed" ] || create_prefix
        grep -qsxF "$requirements_hash" "$python_directory/.requirements" || sync_dependencies
        # Wine 8 lacks CopyFile2, and shutil copies without it if it is absent.
        echo 'import _winapi; del _winapi.CopyFile2' >"$site_packages/sitecustomize.py"
    } 9>&- # The Wine server outlives this block, and must not inherit the lock.
) 9>"$cache_directory/setup.lock"

# Wine maps drive Z: to the root directory. Windows Python does not start if a standard stream is a regular file.
PYTHONPATH="Z:$PWD/src" NUMBA_CACHE_DIR="Z:$cache_directory/numba" PYTHONPYCACHEPREFIX="Z:$cache_directory/bytecode" \
    wine "$python_directory/python.exe" -m pytest -p no:cacheprovider \
    -m "not (postgres or browser or dask or posix)" "$@" </dev/null 2>&1 | cat
