# Library headers are most of the compile time, so each layer parses them once.
# The time of a step is spent in the engine, which keeps its own flags.
function(physd_build_as_unit target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON
                                             UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:$<IF:$<BOOL:${EMSCRIPTEN}>,-Oz,-O2>>)
endfunction()

# A library of the sources in the current folder and in the subfolders named by
# FOLDERS. Linking only the layers below it keeps dependencies pointing one way.
function(physd_server_layer target)
  cmake_parse_arguments(arg "" "" "FOLDERS" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.cc)
  file(GLOB sources CONFIGURE_DEPENDS *.cc ${arg_FOLDERS})
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  physd_build_as_unit(${target})
endfunction()

# Commands, scenes, snapshots and frames, with no threads, sockets, glTF or gRPC.
add_subdirectory(base)
add_subdirectory(codec)
add_subdirectory(sim)
add_subdirectory(frames)
add_subdirectory(formats)
add_library(physd_simulation INTERFACE)
target_link_libraries(physd_simulation INTERFACE physd_frames physd_formats)

# Scene files, in JSON and glTF.
add_subdirectory(formats/gltf)
add_subdirectory(formats/json)
add_subdirectory(formats/import)

if(NOT PHYSD_BUILD_SERVER)
  return()
endif()

# The daemon's worlds and calls, which know no gRPC.
add_subdirectory(scheduling)
add_subdirectory(streaming)
add_subdirectory(durability/storage)
add_subdirectory(durability)
add_subdirectory(hosting)
add_subdirectory(service)

add_subdirectory(transport/access)
add_subdirectory(transport/gate)
add_subdirectory(transport/rpc)
add_subdirectory(transport/http)
add_subdirectory(program)
