find_package(glm REQUIRED)
find_package(hwy REQUIRED)
find_package(Qhull REQUIRED)
if(NOT TARGET PkgConfig::xxhash)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
endif()

# The public headers, which every layer may use.
add_library(physd_core_api INTERFACE)
target_include_directories(physd_core_api INTERFACE include)
target_link_libraries(physd_core_api
  INTERFACE absl::function_ref absl::status absl::statusor)

# Blocks hold vectors as members, which rules out targets of unknown width.
set(disabled_targets
  HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)
# Every 64-bit Arm has NEON, so there is nothing to choose. Highway 1.0.3 has it only with
# the AES instructions, which the kernels do not use.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(kernel_options -march=armv8-a+crypto -DHWY_COMPILE_ONLY_STATIC -I${CMAKE_CURRENT_BINARY_DIR}/neon)
  # The kernels count on `{}` being zero, as it is on every other target. NEON's vector has
  # a constructor that leaves it unset, so they get a copy of its header without that.
  find_file(PHYSD_NEON_HEADER hwy/ops/arm_neon-inl.h REQUIRED)
  file(READ ${PHYSD_NEON_HEADER} neon)
  string(REPLACE "Vec128() {}" "Vec128() = default;" neon "${neon}")
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/neon.h "${neon}")
  configure_file(${CMAKE_CURRENT_BINARY_DIR}/neon.h neon/hwy/ops/arm_neon-inl.h COPYONLY)
elseif(EMSCRIPTEN)
  set(kernel_options -O2)
endif()
# Later releases add variants of AVX-512, on the bits below its own. The kernels use
# none of their instructions, and would be compiled once more for each.
if(hwy_VERSION VERSION_GREATER 1.0.3)
  string(APPEND disabled_targets "|(HWY_AVX3-1)")
endif()

# A library of the sources under one directory. It can link only the layers named,
# which keeps dependencies pointing one way.
function(physd_core_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(physd_${name} STATIC ${sources})
  target_include_directories(physd_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(physd_${name} PUBLIC physd_core_api ${ARGN})
  # Contraction would make results depend on the compiler and the processor.
  target_compile_options(physd_${name} PUBLIC -ffp-contract=off -fno-math-errno)
  # One unit a layer: headers are parsed once, and calls within it are inlined.
  set_target_properties(physd_${name}
    PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # A browser must download it, so only the kernels are compiled for speed alone, and the
  # layers in which a step spends little time for size alone.
  if(EMSCRIPTEN)
        string(REGEX MATCH "collision|dynamics|geometry|math" hot ${name})
    target_compile_options(physd_${name} PRIVATE $<IF:$<BOOL:${hot}>,-Os,-Oz>)
  endif()
  # Highway compiles each file of kernels once for every SIMD target. A sanitizer's
  # check of every inlined temporary would take the compiler ten minutes.
  list(FILTER sources INCLUDE REGEX "_kernels\\.cc$")
  set_source_files_properties(${sources} PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(${disabled_targets})"
    COMPILE_OPTIONS "${kernel_options};$<$<CONFIG:Sanitized>:-fno-sanitize=null,alignment,object-size,pointer-overflow;-fno-sanitize-address-use-after-scope;-g0>")
endfunction()

physd_core_layer(base absl::cord absl::strings)
physd_core_layer(math physd_base glm::glm hwy::hwy absl::inlined_vector)
physd_core_layer(parallel physd_base hwy::hwy Threads::Threads)
physd_core_layer(geometry physd_math Qhull::qhull_r absl::flat_hash_map)
physd_core_layer(state physd_geometry absl::btree)
physd_core_layer(collision physd_state physd_parallel)
physd_core_layer(dynamics physd_collision)

physd_core_layer(history physd_state)
physd_core_layer(queries physd_collision physd_history)
physd_core_layer(mechanics physd_dynamics physd_queries)
physd_core_layer(serialization physd_collision)
physd_core_layer(world physd_mechanics physd_serialization PkgConfig::xxhash)

add_library(physd_core INTERFACE)
add_library(physd::core ALIAS physd_core)
target_link_libraries(physd_core INTERFACE physd_core_api $<LINK_ONLY:physd_world>)
