add_library(fuzz_targets STATIC mutator.cc targets.cc)
target_link_libraries(fuzz_targets
  PUBLIC physd_simulation physd_import
  PRIVATE physd_http PkgConfig::xxhash)
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD ON)
target_compile_options(fuzz_targets PRIVATE -O1)

add_executable(corpus_test corpus_test.cc)
target_link_libraries(corpus_test PRIVATE fuzz_targets GTest::gtest_main)
target_compile_definitions(corpus_test
  PRIVATE CORPUS_PATH="${CMAKE_CURRENT_SOURCE_DIR}/corpus")
target_compile_options(corpus_test PRIVATE -O0)
gtest_discover_tests(corpus_test)

# Only the preset `fuzz` has libFuzzer to link it with.
add_library(fuzz_entry OBJECT entry.cc)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(PHYSD_FUZZ)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
