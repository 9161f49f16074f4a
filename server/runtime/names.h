#ifndef PHYSD_SERVER_RUNTIME_NAMES_H_
#define PHYSD_SERVER_RUNTIME_NAMES_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace physd::runtime {

// Of a world or a save. The error has no path.
absl::Status CheckName(const std::string& name);

absl::Status NoWorld(const std::string& field, const std::string& name);

uint64_t NewEpoch();
// Zero fits any.
absl::Status CheckEpoch(uint64_t given, uint64_t actual);

}  // namespace physd::runtime

#endif  // PHYSD_SERVER_RUNTIME_NAMES_H_
