// The rules for a world's owner, fence and labels.
#ifndef PHYSD_SERVER_HOSTING_OWNERSHIP_H_
#define PHYSD_SERVER_HOSTING_OWNERSHIP_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "google/protobuf/map.h"
#include "server/durability/storage/stored.pb.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

using LabelMap = google::protobuf::Map<std::string, std::string>;

// Random and below 2^53, so that JavaScript can hold it. Epochs are such
// numbers too.
uint64_t NewNonce();

// Sets the owner, with a new fence.
absl::Status Claim(const std::string& owner, Ownership& ownership);
// Sets the labels that have a value, and takes off the others. If it fails,
// `ownership` is spoilt.
absl::Status Relabel(const LabelMap& labels, Ownership& ownership);
absl::Status CheckFence(uint64_t given, uint64_t fence,
                        const std::string& owner);

Ownership OwnershipIn(const storage::Status& stored);

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_OWNERSHIP_H_
