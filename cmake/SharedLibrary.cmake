# The target physd_shared: the embedded engine with every library that it needs, showing
# only its C interface. It is libphysd.so, libphysd.dll, or two modules of WebAssembly.

list(TRANSFORM PHYSD_EMBEDDED_PARTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
set(libraries physd_protobuf physd_abseil physd_highway physd_qhull physd_xxhash)

if(NOT EMSCRIPTEN)
  add_library(physd_shared SHARED ${objects})
  target_link_libraries(physd_shared PRIVATE ${libraries} Threads::Threads)
  set_target_properties(physd_shared PROPERTIES OUTPUT_NAME physd LINKER_LANGUAGE CXX
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_link_options(physd_shared PRIVATE -s -Wl,--gc-sections)
  if(WIN32)
    target_link_options(physd_shared PRIVATE -static)
    target_link_libraries(physd_shared PRIVATE dbghelp)
  else()
    target_link_options(physd_shared PRIVATE -static-libstdc++ -static-libgcc -Wl,--no-undefined
      -Wl,--version-script=${PROJECT_SOURCE_DIR}/embedded/exports.map)
  endif()
  return()
endif()

# Only the kernels multiply and add in one operation, so only they are compiled twice. The
# linker takes these before it looks in the layers' archives.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS core/*_kernels.cc)
add_library(physd_relaxed_kernels OBJECT ${kernels})
target_link_libraries(physd_relaxed_kernels PRIVATE physd_dynamics)
target_compile_options(physd_relaxed_kernels PRIVATE -mrelaxed-simd -O2)

file(STRINGS embedded/include/physd/embedded.h declarations REGEX "^PHYSD_API ")
string(REGEX MATCHALL "physd_[a-z_]+[(]" exports "${declarations}")
list(TRANSFORM exports REPLACE "(.+)[(]" "_\\1")
list(JOIN exports "," exports)

find_program(PHYSD_WASM_OPT wasm-opt HINTS ${EMSCRIPTEN_ROOT_PATH}/../bin REQUIRED
  NO_CMAKE_FIND_ROOT_PATH)

# clients/typescript/src/embedded/module.ts is all the JavaScript that they need.
foreach(module IN ITEMS exact relaxed)
  add_executable(physd_${module} $<TARGET_OBJECTS:physd_embedded>)
  set_target_properties(physd_${module} PROPERTIES OUTPUT_NAME physd-${module} SUFFIX .wasm
    LINKER_LANGUAGE CXX)
  target_link_options(physd_${module} PRIVATE --no-entry -O1 --profiling-funcs -sASSERTIONS=0
    -sSTANDALONE_WASM -sEXPORTED_FUNCTIONS=${exports},_malloc,_free -sALLOW_MEMORY_GROWTH
    -sMAXIMUM_MEMORY=2GB -sSTACK_SIZE=4MB -sINITIAL_HEAP=4MB)
  target_link_libraries(physd_${module} PRIVATE physd_embedded)
  # In order of name and not inlined, a template's instances lie side by side, and so
  # compress far better.
  add_custom_command(TARGET physd_${module} POST_BUILD
    COMMAND ${PHYSD_WASM_OPT} --one-caller-inline-max-function-size=40 --low-memory-unused -Oz -Oz
            --reorder-functions-by-name --strip-debug --strip-producers
            $<TARGET_FILE:physd_${module}> -o $<TARGET_FILE:physd_${module}>)
endforeach()
target_sources(physd_relaxed PRIVATE $<TARGET_OBJECTS:physd_relaxed_kernels>)
add_custom_target(physd_shared DEPENDS physd_exact physd_relaxed)
