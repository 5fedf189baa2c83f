# The environment and functions that the steps share.
export ROOT=$PWD
unset PYTHONPATH VIRTUAL_ENV
export PATH=$ROOT/.venv/bin:$PATH MPLBACKEND=Agg UV_NO_PROGRESS=1

# A folder outside the checkout, for clean environments.
export SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT

# Every build shares one set of compiled objects. For that it must have the same flags, lie in
# <source>/build/<name>, and find Eigen and pybind11 in the same place.
export CMAKE_GENERATOR=Ninja CMAKE_BUILD_TYPE=Release
export CMAKE_ARGS="-DARIEL_FAST_WERROR=ON -DCMAKE_CXX_COMPILER_LAUNCHER=$ROOT/.ci/cached"

shared_cmake_args() {
  local site
  site=$("$ROOT/.venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  echo "$CMAKE_ARGS -DEigen3_DIR=$site/cmeel.prefix/share/eigen3/cmake" \
    "-Dpybind11_DIR=$site/pybind11/share/cmake/pybind11"
}

# cmake_build NAME SOURCE [OPTION...] builds in build/NAME.
cmake_build() {
  cmake -B "$ROOT/build/$1" -S "${@:2}" $(shared_cmake_args) --log-level=WARNING --no-warn-unused-cli
  cmake --build "$ROOT/build/$1" -- --quiet
}

# cached COMMAND... runs a pip or uv command that builds the package.
cached() { CMAKE_ARGS=$(shared_cmake_args) SKBUILD_BUILD_DIR=build/package "$@"; }

# build_wheel PYTHON FOLDER writes an sdist, and a self-contained wheel made from it.
build_wheel() {
  rm -rf "$2"
  cached uv build --quiet --python "$1" --out-dir "$2/plain" "$ROOT"
  auditwheel repair --wheel-dir "$2" "$2"/plain/*.whl
  mv "$2"/plain/*.tar.gz "$2"
}

export -f shared_cmake_args cmake_build cached build_wheel
