add_library(disk_faults MODULE disk_faults.cc)
set_target_properties(disk_faults
  PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_compile_options(disk_faults PRIVATE -fno-sanitize=all)

add_test(NAME Reliability COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run)
set_tests_properties(Reliability
  PROPERTIES ENVIRONMENT PHYSD_BIN=${PROJECT_BINARY_DIR}/bin COST 1000)
