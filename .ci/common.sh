# The environment and functions that the steps share.
export ROOT=$PWD
unset PYTHONPATH VIRTUAL_ENV
export PATH=$ROOT/.venv/bin:$PATH MPLBACKEND=Agg UV_NO_PROGRESS=1 UV_HTTP_TIMEOUT=180 UV_LINK_MODE=copy
export CMAKE_GENERATOR=Ninja CMAKE_BUILD_TYPE=Release CXX=c++

# A folder outside the checkout, for clean environments.
SCRATCH=$(mktemp -d)
export SCRATCH
trap 'rm -rf "$SCRATCH"' EXIT

# Most builds share one set of compiled objects. For that they must use one compiler and flags,
# lie in <source>/build/<name>, and find Eigen and pybind11 in the same place.
cached_cmake_args() {
  local site
  site=$("$ROOT/.venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  echo "-DARIEL_FAST_WERROR=ON -DCMAKE_CXX_COMPILER_LAUNCHER=$ROOT/.ci/cached" \
    "-DEigen3_DIR=$site/cmeel.prefix/share/eigen3/cmake" \
    "-Dpybind11_DIR=$site/pybind11/share/cmake/pybind11 ${CMAKE_ARGS:-}"
}

# cmake_build NAME SOURCE [OPTION...] builds in build/NAME.
cmake_build() {
  cmake -B "$ROOT/build/$1" -S "$2" $(cached_cmake_args) "${@:3}" --log-level=WARNING
  cmake --build "$ROOT/build/$1" -- --quiet -k 0
}

# cached COMMAND... runs a command that builds the Python package.
cached() { CMAKE_ARGS=$(cached_cmake_args) "$@"; }

export -f cached_cmake_args cmake_build cached
