find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE ariel_fast::core)
ariel_fast_compile_options(_core)
if(ARIEL_FAST_PRECOMPILE)
  # As one file, so private names in the bindings must differ from file to file.
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
if(NOT MSVC AND NOT ARIEL_FAST_SANITIZE)
  # The bindings only pass pointers on, and compile twice as fast this way.
  target_compile_options(_core PRIVATE -O1)
endif()
install(TARGETS _core DESTINATION ariel_fast)
