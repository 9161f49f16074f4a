#include "server/hosting/ownership.h"

#include <random>

#include "server/base/error_details.h"
#include "server/base/errors.h"

namespace physd::server {
namespace {

constexpr size_t kLongestOwner = 256;
constexpr size_t kMostLabels = 32;
constexpr size_t kLongestLabelKey = 64;
constexpr size_t kLongestLabelValue = 256;

}  // namespace

uint64_t NewNonce() {
  thread_local std::mt19937_64 numbers = [] {
    std::random_device entropy;
    std::seed_seq seed = {entropy(), entropy(), entropy(), entropy()};
    return std::mt19937_64(seed);
  }();
  return std::uniform_int_distribution<uint64_t>(
      1, (uint64_t{1} << 53) - 1)(numbers);
}

absl::Status Claim(const std::string& owner, Ownership& ownership) {
  if (owner.size() > kLongestOwner)
    return InvalidField("owner", "must be at most ", kLongestOwner,
                        " bytes, but is ", owner.size());
  ownership.owner = owner;
  ownership.fence = owner.empty() ? 0 : NewNonce();
  return absl::OkStatus();
}

absl::Status Relabel(const LabelMap& labels, Ownership& ownership) {
  for (const auto& [key, value] : labels) {
    if (key.empty() || key.size() > kLongestLabelKey ||
        value.size() > kLongestLabelValue)
      return InvalidField("labels", "a key must be 1 to ", kLongestLabelKey,
                          " bytes and a value at most ", kLongestLabelValue,
                          ", but ", Quote(key), " has ", key.size(), " and ",
                          value.size());
    ownership.labels.erase(key);
    if (!value.empty()) ownership.labels[key] = value;
  }
  if (ownership.labels.size() <= kMostLabels) return absl::OkStatus();
  return InvalidField("labels", "a world has at most ", kMostLabels,
                      ", but this makes ", ownership.labels.size());
}

absl::Status CheckFence(uint64_t given, uint64_t fence,
                        const std::string& owner) {
  if (given == fence) return absl::OkStatus();
  const std::string problem =
      owner.empty()
          ? "is out of date, since the world has been released"
          : absl::StrCat(given == 0 ? "is required" : "is out of date",
                         ", since the world is owned by ", Quote(owner));
  return WithReason(AtField("fence", absl::AbortedError(problem)), "FENCED",
                    {{"owner", owner}});
}

Ownership OwnershipIn(const storage::Status& stored) {
  return {stored.owner(),
          stored.fence(),
          {stored.labels().begin(), stored.labels().end()}};
}

}  // namespace physd::server
