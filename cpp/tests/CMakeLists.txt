add_library(ariel_fast_test_main OBJECT main.cpp)
target_link_libraries(ariel_fast_test_main PUBLIC ariel_fast::core Eigen3::Eigen)
target_include_directories(ariel_fast_test_main PUBLIC ../src) # tests may use private headers
ariel_fast_compile_options(ariel_fast_test_main)

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp)
foreach(source ${test_sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ariel_fast_test_main)
  ariel_fast_compile_options(${name})
  if(NOT MSVC AND NOT ARIEL_FAST_SANITIZE)
    target_compile_options(${name} PRIVATE -O1) # quicker to compile; the core stays optimised
  endif()
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()

add_executable(example ${PROJECT_SOURCE_DIR}/examples/cpp/transit_depth.cpp)
target_link_libraries(example PRIVATE ariel_fast::core)
ariel_fast_compile_options(example)
add_test(NAME example COMMAND example)
