file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(physd_runtime STATIC ${sources})
target_link_libraries(physd_runtime PUBLIC physd_scene Threads::Threads)
physd_build_as_unit(physd_runtime)
