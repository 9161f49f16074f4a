# Library headers are most of the compile time, so each layer parses them once.
# The time of a step is spent in the engine, which keeps its own flags.
function(physd_build_as_unit target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON
                                             UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
endfunction()

# The simulation, which has no thread or socket.
add_subdirectory(sim)

# The daemon's worlds and calls, which know no gRPC.
add_subdirectory(durability/storage)
add_subdirectory(service)

add_subdirectory(transport/access)
add_subdirectory(transport/rpc)
add_subdirectory(transport/http)
add_subdirectory(program)
