# What a user's build needs of physd::core, physd::client and physd::embedded, whether it takes
# them from this tree or from an installation.

# Sets `result` to the project's static libraries that `target` is made of.
function(physd_parts_of target result)
  set(parts "")
  set(pending ${target})
  while(pending)
    list(POP_FRONT pending part)
    get_target_property(type ${part} TYPE)
    if(type STREQUAL "STATIC_LIBRARY" AND NOT part IN_LIST parts)
      list(APPEND parts ${part})
      get_target_property(linked ${part} LINK_LIBRARIES)
      list(FILTER linked INCLUDE REGEX "^physd_")
      list(APPEND pending ${linked})
    endif()
  endwhile()
  set(${result} ${parts} PARENT_SCOPE)
endfunction()

if(TARGET physd_core)
  physd_parts_of(physd_world PHYSD_CORE_PARTS)
  target_compile_features(physd_core_api INTERFACE cxx_std_20)
endif()

if(TARGET physd_client)
  physd_parts_of(physd_client PHYSD_CLIENT_PARTS)
  target_compile_features(physd_client INTERFACE cxx_std_20)
endif()

if(TARGET physd_embedded)
  physd_parts_of(physd_embedded PHYSD_EMBEDDED_PARTS)
  list(APPEND PHYSD_EMBEDDED_PARTS ${PHYSD_CORE_PARTS})
  list(REMOVE_DUPLICATES PHYSD_EMBEDDED_PARTS)
  if(PHYSD_SOURCES)
    include(cmake/SharedLibrary.cmake)
  endif()
endif()

# A WebAssembly module is one program.
if(PHYSD_PIC AND NOT EMSCRIPTEN)
  foreach(part IN LISTS PHYSD_CORE_PARTS PHYSD_CLIENT_PARTS PHYSD_EMBEDDED_PARTS)
    set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    # With nothing to interpose, calls are inlined and bound as in a program.
    target_compile_options(${part} PRIVATE -fno-semantic-interposition)
  endforeach()
  # The engine's own data is then reached directly too.
  foreach(part IN LISTS PHYSD_CORE_PARTS)
    set_target_properties(${part} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  endforeach()
endif()
