#ifndef PHYSD_SERVER_PROGRAM_MACHINE_H_
#define PHYSD_SERVER_PROGRAM_MACHINE_H_

#include <cstdint>
#include <filesystem>

namespace physd::program {

// What this process may use, as its affinity and its cgroups (version 1 or 2)
// allow. `root` is where /proc and /sys are.
int64_t UsableProcessors(const std::filesystem::path& root = "/");
int64_t UsableMemoryBytes(const std::filesystem::path& root = "/");

}  // namespace physd::program

#endif  // PHYSD_SERVER_PROGRAM_MACHINE_H_
