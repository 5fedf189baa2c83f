cmake_minimum_required(VERSION 3.21...3.31)
project(transit_depth LANGUAGES CXX)

set(ARIEL_FAST_SOURCE "" CACHE PATH "A source tree of ariel_fast to use instead of an installed copy")
if(ARIEL_FAST_SOURCE)
  add_subdirectory(${ARIEL_FAST_SOURCE} ariel_fast EXCLUDE_FROM_ALL)
else()
  find_package(ariel_fast 0.1 CONFIG REQUIRED)
endif()

add_executable(transit_depth transit_depth.cpp)
target_link_libraries(transit_depth PRIVATE ariel_fast::core)
