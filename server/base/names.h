#ifndef PHYSD_SERVER_BASE_NAMES_H_
#define PHYSD_SERVER_BASE_NAMES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace physd::server {

// Of a world or a save. The error has no path.
absl::Status CheckName(const std::string& name);

absl::Status NoWorld(const std::string& field, const std::string& name);

// Zero fits any.
absl::Status CheckEpoch(uint64_t given, uint64_t actual);

absl::Status Stopping();

// What the names of a shard's worlds start with.
std::string ShardPrefix(std::optional<uint32_t> shard);
// FAILED_PRECONDITION for a name of another shard. The error has no path.
absl::Status CheckShard(const std::string& name, std::optional<uint32_t> shard);
// Whether a world of this shard may have the name. The error has no path.
absl::Status CheckWorldName(const std::string& name,
                            std::optional<uint32_t> shard);

}  // namespace physd::server

#endif  // PHYSD_SERVER_BASE_NAMES_H_
