# Library headers are most of the compile time, so each layer parses them once.
# The time of a step is spent in the engine, which keeps its own flags.
function(physd_build_as_unit target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON
                                             UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
endfunction()

add_subdirectory(scene)
add_subdirectory(access)
add_subdirectory(storage)
add_subdirectory(runtime)
add_subdirectory(rpc)
add_subdirectory(http)
add_subdirectory(program)
