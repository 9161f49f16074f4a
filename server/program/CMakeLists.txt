find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)

add_executable(physd
  access_files.cc
  command_line.cc
  json_reporter.cc
  log_sink.cc
  logs.cc
  machine.cc
  main.cc
  serve.cc
  serve_options.cc
  simulate.cc
  text_reporter.cc)
target_link_libraries(physd
  PRIVATE physd_rpc physd_http_server absl::cleanup absl::str_format
          absl::synchronization CLI11::CLI11 gRPC::gpr
          nlohmann_json::nlohmann_json spdlog::spdlog)
physd_build_as_unit(physd)
# CLI11 is slow to compile, and runs once.
set_source_files_properties(command_line.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
