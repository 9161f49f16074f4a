find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Includes point one way:
# cli -> commands, load, preview -> invocation -> terminal -> base,
# and within load/: report, traffic -> streams -> results -> plan.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(physctl ${sources})
target_include_directories(physctl PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(physctl
  PRIVATE physd::client absl::cord absl::str_format absl::strings absl::time
          CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::xxhash
          Threads::Threads)
target_compile_definitions(physctl PRIVATE PHYSD_VERSION="${PROJECT_VERSION}")
# Library headers are most of the compile time, so they are parsed once. CLI11's
# are in a unit that seldom changes.
set_target_properties(physctl PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(cli/command_line.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(physctl PRIVATE $<$<CONFIG:Release>:-O1>)
