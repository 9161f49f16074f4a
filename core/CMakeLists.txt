add_library(physd_core INTERFACE)
add_library(physd::core ALIAS physd_core)
target_include_directories(physd_core INTERFACE include)
target_link_libraries(physd_core INTERFACE absl::status absl::statusor)
