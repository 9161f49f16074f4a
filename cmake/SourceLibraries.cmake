# The libraries that the embedded engine holds, built from the sources in PHYSD_SOURCES.
# Their own builds would compile several times as much as it needs, so this names the files.

find_package(Threads REQUIRED)

# The linker then drops what no call reaches, virtual functions too. The flag is not for the
# link itself, where Emscripten would build its own libraries again for it.
if(EMSCRIPTEN)
  add_compile_options(-flto -fvisibility=hidden
    "$<$<COMPILE_LANGUAGE:CXX>:-fwhole-program-vtables;-fvirtual-function-elimination;-fno-rtti>")
  add_compile_definitions(GOOGLE_PROTOBUF_NO_RTTI=1)
  # Even when it optimises for size, Clang inlines far longer functions if they say `inline`.
  set(inlining -inlinehint-threshold=50)
  add_compile_options("SHELL:-mllvm ${inlining}")
  add_link_options(-Wl,-mllvm=${inlining})
endif()

# Files are compiled in a few large units, but for those after APART, whose private names
# clash with others'.
function(physd_source_library name folder)
  cmake_parse_arguments(arg "" "" "FILES;APART" ${ARGN})
  set(folder ${PHYSD_SOURCES}/${folder})
  list(TRANSFORM arg_FILES PREPEND ${folder}/)
  list(TRANSFORM arg_APART PREPEND ${folder}/)
  add_library(physd_${name} STATIC EXCLUDE_FROM_ALL ${arg_FILES} ${arg_APART})
  set_source_files_properties(${arg_APART} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(physd_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(physd_${name} PRIVATE -w -ffp-contract=off -ffile-prefix-map=${PHYSD_SOURCES}/=)
  # NOGDI keeps Windows' headers from defining ERROR.
  target_compile_definitions(physd_${name} PRIVATE NDEBUG NOGDI)
  if(EMSCRIPTEN)
    target_compile_options(physd_${name} PRIVATE -Oz)
  else()
    target_compile_options(physd_${name} PRIVATE -O1 -fPIC -fvisibility=hidden
      -ffunction-sections -fdata-sections)
  endif()
endfunction()

physd_source_library(protobuf protobuf/src/google/protobuf
  FILES any.cc any_lite.cc arena.cc arenastring.cc arenaz_sampler.cc descriptor.cc
    descriptor_database.cc dynamic_message.cc extension_set.cc
    generated_enum_util.cc generated_message_bases.cc
    generated_message_util.cc implicit_weak_message.cc inlined_string_field.cc map.cc
    map_field.cc message.cc message_lite.cc parse_context.cc reflection_ops.cc repeated_field.cc
    repeated_ptr_field.cc text_format.cc unknown_field_set.cc wire_format.cc wire_format_lite.cc
    io/coded_stream.cc io/io_win32.cc io/strtod.cc io/tokenizer.cc io/zero_copy_stream.cc
    io/zero_copy_stream_impl.cc io/zero_copy_stream_impl_lite.cc stubs/common.cc stubs/int128.cc
    stubs/status.cc stubs/stringpiece.cc stubs/stringprintf.cc stubs/structurally_valid.cc
    stubs/strutil.cc stubs/substitute.cc
  APART descriptor.pb.cc extension_set_heavy.cc field_mask.pb.cc generated_message_reflection.cc)
target_include_directories(physd_protobuf SYSTEM PUBLIC ${PHYSD_SOURCES}/protobuf/src)
# Some files leave Protobuf's macros defined, and the next would refuse to define them again.
set_target_properties(physd_protobuf PROPERTIES UNITY_BUILD_CODE_AFTER_INCLUDE
  "#ifdef PROTOBUF_NAMESPACE\n#include <google/protobuf/port_undef.inc>\n#endif")

physd_source_library(abseil abseil/absl
  FILES base/internal/cycleclock.cc base/internal/low_level_alloc.cc base/internal/raw_logging.cc
    base/internal/spinlock.cc base/internal/spinlock_wait.cc base/internal/strerror.cc
    base/internal/sysinfo.cc base/internal/thread_identity.cc base/internal/throw_delegate.cc
    base/internal/unscaledcycleclock.cc container/internal/raw_hash_set.cc
    debugging/internal/address_is_readable.cc debugging/internal/demangle.cc
    debugging/internal/elf_mem_image.cc debugging/internal/vdso_support.cc debugging/stacktrace.cc
    hash/internal/city.cc hash/internal/hash.cc hash/internal/low_level_hash.cc numeric/int128.cc
    profiling/internal/exponential_biased.cc status/status.cc status/status_payload_printer.cc
    status/statusor.cc strings/ascii.cc strings/charconv.cc strings/cord.cc strings/cord_analysis.cc
    strings/cord_buffer.cc strings/escaping.cc strings/internal/charconv_bigint.cc
    strings/internal/charconv_parse.cc strings/internal/cord_internal.cc
    strings/internal/cord_rep_btree.cc strings/internal/cord_rep_btree_navigator.cc
    strings/internal/cord_rep_btree_reader.cc strings/internal/cord_rep_consume.cc
    strings/internal/cord_rep_crc.cc strings/internal/cord_rep_ring.cc
    strings/internal/cordz_functions.cc strings/internal/cordz_handle.cc
    strings/internal/cordz_info.cc strings/internal/escaping.cc strings/internal/memutil.cc
    strings/internal/utf8.cc strings/match.cc strings/str_cat.cc
    strings/str_replace.cc strings/str_split.cc strings/string_view.cc
    synchronization/internal/create_thread_identity.cc synchronization/internal/graphcycles.cc
    synchronization/internal/per_thread_sem.cc synchronization/internal/waiter.cc
    synchronization/mutex.cc time/clock.cc time/duration.cc time/time.cc
    types/bad_optional_access.cc types/bad_variant_access.cc
  APART debugging/symbolize.cc strings/numbers.cc)
target_include_directories(physd_abseil SYSTEM PUBLIC ${PHYSD_SOURCES}/abseil)
# Nothing uses time zones, but MinGW's linker wants even what it then drops.
if(WIN32)
  file(GLOB zones ${PHYSD_SOURCES}/abseil/absl/time/internal/cctz/src/*.cc)
  list(FILTER zones EXCLUDE REGEX "test|benchmark|time_zone_format")
  target_sources(physd_abseil PRIVATE ${zones})
  set_source_files_properties(${zones} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

physd_source_library(highway highway/hwy FILES targets.cc APART per_target.cc)
target_include_directories(physd_highway SYSTEM PUBLIC ${PHYSD_SOURCES}/highway)
target_compile_definitions(physd_highway PUBLIC HWY_STATIC_DEFINE)

file(GLOB files RELATIVE ${PHYSD_SOURCES}/qhull/src ${PHYSD_SOURCES}/qhull/src/libqhull_r/*.c)
list(FILTER files EXCLUDE REGEX "rbox|userprintf")
physd_source_library(qhull qhull/src FILES ${files})
target_sources(physd_qhull PRIVATE embedded/silent_qhull.c)
target_include_directories(physd_qhull SYSTEM PUBLIC ${PHYSD_SOURCES}/qhull/src)
target_compile_definitions(physd_qhull PRIVATE qh_NOtrace)
# Its header switches statistics on whatever the flags say. They are the last member of its
# state, so a caller that leaves room for them agrees on where all else is.
set_target_properties(physd_qhull PROPERTIES UNITY_BUILD_CODE_BEFORE_INCLUDE
  "#include <libqhull_r/user_r.h>\n#undef qh_KEEPstatistics\n#define qh_KEEPstatistics 0")
# Inlined into the function that calls setjmp, it would be twice as long.
target_compile_options(physd_qhull PRIVATE -fno-lto)

physd_source_library(xxhash xxhash FILES xxhash.c)
target_include_directories(physd_xxhash SYSTEM PUBLIC ${PHYSD_SOURCES}/xxhash)

# For this machine, the rest of the build uses the system's copies, of the same versions.
if(NOT CMAKE_CROSSCOMPILING)
  return()
endif()

# For another, these stand in for the packages that it asks for.
foreach(package IN ITEMS absl glm hwy nlohmann_json qhull)
  file(WRITE ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}-config.cmake "")
endforeach()
foreach(part IN ITEMS btree cord flat_hash_map flat_hash_set function_ref inlined_vector status
                      statusor strings)
  add_library(absl::${part} ALIAS physd_abseil)
endforeach()
add_library(protobuf::libprotobuf ALIAS physd_protobuf)
add_library(hwy::hwy ALIAS physd_highway)
add_library(Qhull::qhull_r ALIAS physd_qhull)
add_library(PkgConfig::xxhash ALIAS physd_xxhash)

add_library(physd_headers INTERFACE)
target_include_directories(physd_headers SYSTEM INTERFACE ${PHYSD_SOURCES}/include)
add_library(glm::glm ALIAS physd_headers)
add_library(nlohmann_json::nlohmann_json ALIAS physd_headers)

find_program(PHYSD_PROTOC protoc REQUIRED NO_CMAKE_FIND_ROOT_PATH)
add_executable(protobuf::protoc IMPORTED)
set_target_properties(protobuf::protoc PROPERTIES IMPORTED_LOCATION ${PHYSD_PROTOC})
