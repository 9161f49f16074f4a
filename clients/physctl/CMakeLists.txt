add_executable(physctl
  arguments.cc
  batches.cc
  inspect.cc
  main.cc
  output.cc
  snapshots.cc
  stepping.cc
  watch.cc
  worlds.cc)
target_include_directories(physctl PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(physctl
  PRIVATE physd::client absl::str_format absl::strings Threads::Threads)
# Library headers are most of the compile time, so they are parsed once.
set_target_properties(physctl PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(physctl PRIVATE $<$<CONFIG:Release>:-O1>)
