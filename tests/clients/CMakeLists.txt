# tests/clients/run drives it.
find_package(nlohmann_json REQUIRED)

add_executable(conformance_driver drivers/driver.cc)
target_link_libraries(conformance_driver
  PRIVATE physd::client nlohmann_json::nlohmann_json)
target_compile_options(conformance_driver PRIVATE -O0)
