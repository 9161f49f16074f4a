#ifndef PHYSD_SERVER_BASE_NAMES_H_
#define PHYSD_SERVER_BASE_NAMES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "google/protobuf/repeated_ptr_field.h"

namespace physd::server {

// Of a world or a save. The error has no path.
absl::Status CheckName(const std::string& name);

absl::Status NoWorld(const std::string& field, const std::string& name);

// A request's `worlds` must have from 1 to `most` names, each once.
absl::Status CheckWorldList(
    const google::protobuf::RepeatedPtrField<std::string>& worlds, size_t most);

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
