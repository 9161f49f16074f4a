physd_server_layer(physd_frames)
target_link_libraries(physd_frames PUBLIC physd_sim)
# Its loops run for each body that each subscriber sees.
if(PHYSD_BUILD_SERVER)
  target_compile_options(physd_frames PRIVATE $<$<CONFIG:Release>:-O3>)
endif()
