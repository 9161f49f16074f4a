find_package(glm REQUIRED)

physd_server_layer(physd_embedded FOLDERS prediction)
add_library(physd::embedded ALIAS physd_embedded)
target_include_directories(physd_embedded PUBLIC include)
target_compile_features(physd_embedded INTERFACE cxx_std_20)
target_compile_definitions(physd_embedded PRIVATE PHYSD_EXPORTING)
target_link_libraries(physd_embedded
  PUBLIC physd_proto absl::statusor
  PRIVATE physd_frames physd_formats glm::glm)

# A browser would have to download the readers of JSON and glTF.
if(NOT EMSCRIPTEN)
  target_compile_definitions(physd_embedded PRIVATE PHYSD_IMPORTS_SCENES)
  target_link_libraries(physd_embedded PRIVATE physd_import)
endif()
