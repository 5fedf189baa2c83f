find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE ariel_fast::core)
ariel_fast_compile_options(_core)
if(NOT MSVC)
  # The bindings only pass pointers on, and compile twice as fast this way.
  target_compile_options(_core PRIVATE -O1)
endif()
install(TARGETS _core DESTINATION ariel_fast)
