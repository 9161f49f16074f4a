# These link the simulation alone, as a player's engine does.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(simulation_tests ${sources})
target_link_libraries(simulation_tests PRIVATE physd_simulation test_mirror GTest::gmock_main)

# All that the simulation's own layers name as their libraries.
physd_parts_of(physd_frames frames_parts)
physd_parts_of(physd_formats formats_parts)
get_target_property(libraries physd_simulation INTERFACE_LINK_LIBRARIES)
foreach(part IN LISTS frames_parts formats_parts)
  get_target_property(linked ${part} LINK_LIBRARIES)
  list(APPEND libraries ${linked})
endforeach()
list(JOIN libraries "," libraries)

target_compile_definitions(simulation_tests PRIVATE
  PHYSD_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  PHYSD_SIMULATION_LIBRARIES="${libraries}")
target_compile_options(simulation_tests PRIVATE -O0)
set_target_properties(simulation_tests
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
gtest_discover_tests(simulation_tests)
