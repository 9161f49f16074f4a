find_package(spdlog REQUIRED)

add_executable(physd
  flags.cc
  json_reporter.cc
  main.cc
  serve.cc
  simulate.cc
  text_reporter.cc)
target_link_libraries(physd PRIVATE physd_rpc absl::cleanup absl::str_format spdlog::spdlog)
target_compile_definitions(physd PRIVATE PHYSD_VERSION="${PROJECT_VERSION}")
physd_build_as_unit(physd)
