# The rules of `cmake --install`, in the components `programs` and `libraries`.
# The target `installable` builds all that they need.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_custom_target(installable ALL)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/physd)

# Installs the objects of several libraries as the one archive physd::NAME, so
# that the layers stay private.
function(physd_install_library name)
  set(target physd_installed_${name})
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} STATIC ${objects})
  add_dependencies(installable ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME physd_${name} LINKER_LANGUAGE CXX
    ARCHIVE_OUTPUT_DIRECTORY lib)
  target_compile_features(${target} INTERFACE cxx_std_20)
  install(TARGETS ${target} EXPORT physd-${name} COMPONENT libraries
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT physd-${name} NAMESPACE physd:: DESTINATION ${package_dir}
    COMPONENT libraries)
endfunction()

if(TARGET physd_core)
  # Those that core/ finds are not visible here.
  find_package(hwy REQUIRED)
  find_package(Qhull REQUIRED)
  physd_install_library(core ${PHYSD_CORE_PARTS})
  target_link_libraries(physd_installed_core
    PUBLIC absl::function_ref absl::status absl::statusor
    PRIVATE absl::btree absl::flat_hash_map absl::inlined_vector absl::strings
            hwy::hwy PkgConfig::xxhash Qhull::qhull_r Threads::Threads)
  install(DIRECTORY core/include/ TYPE INCLUDE COMPONENT libraries)
endif()

if(TARGET physd_client)
  physd_install_library(client ${PHYSD_CLIENT_PARTS})
  target_link_libraries(physd_installed_client
    PUBLIC absl::statusor protobuf::libprotobuf
    PRIVATE absl::strings gRPC::grpc++ Threads::Threads)
  install(DIRECTORY clients/cpp/include/ TYPE INCLUDE COMPONENT libraries)
endif()

if(TARGET physd_embedded)
  physd_install_library(embedded ${PHYSD_EMBEDDED_PARTS})
  target_link_libraries(physd_installed_embedded
    PUBLIC absl::statusor protobuf::libprotobuf
    PRIVATE absl::btree absl::cord absl::flat_hash_map absl::flat_hash_set absl::strings
            hwy::hwy PkgConfig::xxhash Qhull::qhull_r Threads::Threads)
  install(DIRECTORY embedded/include/ TYPE INCLUDE COMPONENT libraries)
endif()

if(TARGET physd_proto)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/physd TYPE INCLUDE COMPONENT libraries
    FILES_MATCHING PATTERN *.pb.h PATTERN *.grpc.pb.h EXCLUDE)
endif()

# Every release keeps the interface of those before it.
write_basic_package_version_file(physd-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES cmake/physd-config.cmake ${PROJECT_BINARY_DIR}/physd-config-version.cmake
  DESTINATION ${package_dir} COMPONENT libraries)

function(physd_install_completion shell destination)
  set(script ${PROJECT_BINARY_DIR}/physctl.${shell})
  add_custom_command(OUTPUT ${script}
    COMMAND physctl completion ${shell} > ${script} DEPENDS physctl
    COMMENT "Generating physctl's completion for ${shell}")
  target_sources(installable PRIVATE ${script})
  cmake_path(GET destination PARENT_PATH folder)
  cmake_path(GET destination FILENAME name)
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name}
    COMPONENT programs)
endfunction()

if(PHYSD_BUILD_SERVER)
  add_dependencies(installable physd physctl)
  install(TARGETS physd physctl COMPONENT programs)
  install(DIRECTORY proto/physd DESTINATION ${CMAKE_INSTALL_DATADIR}/physd/proto
    COMPONENT programs)
  install(DIRECTORY examples/scenes DESTINATION ${CMAKE_INSTALL_DATADIR}/physd
    COMPONENT programs FILES_MATCHING PATTERN *.json)
  # scripts/build-web makes it, and the daemon looks for it in ../share.
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/physd/viewer DESTINATION share/physd
    OPTIONAL COMPONENT programs)
  physd_install_completion(bash bash-completion/completions/physctl)
  physd_install_completion(fish fish/vendor_completions.d/physctl.fish)
  physd_install_completion(zsh zsh/vendor-completions/_physctl)
endif()
