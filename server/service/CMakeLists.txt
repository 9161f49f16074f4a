find_package(prometheus-cpp CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc ../scheduling/*.cc ../streaming/*.cc
  ../durability/*.cc ../hosting/*.cc)
add_library(physd_runtime STATIC ${sources})
target_link_libraries(physd_runtime
  PUBLIC physd_simulation physd_import physd_storage prometheus-cpp::core
         Threads::Threads
  PRIVATE PkgConfig::xxhash)
target_compile_definitions(physd_runtime
  PUBLIC PHYSD_VERSION="${PROJECT_VERSION}")
physd_build_as_unit(physd_runtime)
