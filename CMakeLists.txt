cmake_minimum_required(VERSION 3.25)
project(physd VERSION 0.1.0 LANGUAGES C CXX)

option(PHYSD_BUILD_SERVER "Build physd and physctl, which need gRPC" ON)
option(PHYSD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  find_program(PHYSD_CCACHE ccache)
  if(PHYSD_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${PHYSD_CCACHE})
  endif()
endif()

# Definitions are filled with designated initialisers that leave fields out.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

find_package(absl REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(core)

if(PHYSD_BUILD_SERVER)
  find_package(Protobuf MODULE REQUIRED)
  find_package(gRPC CONFIG REQUIRED)
  add_subdirectory(proto)
  add_subdirectory(server/scene/gltf)
  add_subdirectory(server)
  add_subdirectory(clients/cpp)
  add_subdirectory(clients/physctl)
endif()

if(PHYSD_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  add_subdirectory(tests/core)
  if(PHYSD_BUILD_SERVER)
    add_subdirectory(tests/server/gltf)
  endif()
endif()
