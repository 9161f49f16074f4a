# `cpack` makes two Debian packages in packages/: physd, with the programs and the
# service, and libphysd-dev.

# The unit names /usr/bin, so it is only for the package.
install(FILES deploy/physd.service DESTINATION lib/systemd/system
  COMPONENT service EXCLUDE_FROM_ALL)

# The notices are read from Debian's packages, so they too are left out of `cmake --install`.
function(physd_install_notices product package)
  set(file ${PROJECT_BINARY_DIR}/notices/${product}.txt)
  install(CODE "execute_process(COMMAND [[${PROJECT_SOURCE_DIR}/scripts/gather-notices]]
      ${product} [[${file}]] COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT ${product}_notices EXCLUDE_FROM_ALL)
  install(FILES ${file} DESTINATION share/${package} RENAME THIRD-PARTY-NOTICES.txt
    COMPONENT ${product}_notices EXCLUDE_FROM_ALL)
endfunction()
physd_install_notices(programs physd)
physd_install_notices(libraries libphysd-dev)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "physd maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Rigid-body physics daemon")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL programs programs_notices service libraries libraries_notices)
set(CPACK_COMPONENT_PROGRAMS_GROUP daemon)
set(CPACK_COMPONENT_PROGRAMS_NOTICES_GROUP daemon)
set(CPACK_COMPONENT_SERVICE_GROUP daemon)
set(CPACK_COMPONENT_LIBRARIES_GROUP development)
set(CPACK_COMPONENT_LIBRARIES_NOTICES_GROUP development)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
  GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_DAEMON_PACKAGE_NAME physd)
set(CPACK_DEBIAN_DAEMON_PACKAGE_SECTION net)
set(CPACK_DEBIAN_DAEMON_DESCRIPTION
  "physd steps worlds at a fixed rate, and streams poses and collision events over\ngRPC. This package has the daemon, its service, physctl and the API's protos.")
set(CPACK_DEBIAN_DAEMON_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_DAEMON_PACKAGE_DEPENDS init-system-helpers)
file(GLOB CPACK_DEBIAN_DAEMON_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/*)

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libphysd-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION
  "The engine and the C++ client as static libraries, for CMake's find_package.\nOnly the client needs the recommended packages.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
  "libabsl-dev, libhwy-dev, libqhull-dev, libxxhash-dev, pkgconf")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS
  "libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")

include(CPack)
