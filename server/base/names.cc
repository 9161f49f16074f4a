#include "server/base/names.h"

#include <algorithm>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/base/error_details.h"
#include "server/base/errors.h"

namespace physd::server {

absl::Status CheckName(const std::string& name) {
  constexpr size_t kLongest = 128;
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  };
  if (!name.empty() && name.size() <= kLongest &&
      absl::ascii_isalnum(name.front()) && std::ranges::all_of(name, allowed))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("must be 1 to ", kLongest,
                   " letters, digits, dots, hyphens and underscores, starting "
                   "with a letter or digit, but is ",
                   Quote(name)));
}

absl::Status NoWorld(const std::string& field, const std::string& name) {
  return WithReason(AtField(field, absl::NotFoundError(absl::StrCat(
                                       "there is no world ", Quote(name)))),
                    "WORLD_NOT_FOUND");
}

absl::Status CheckWorldList(
    const google::protobuf::RepeatedPtrField<std::string>& worlds,
    size_t most) {
  if (worlds.empty() || static_cast<size_t>(worlds.size()) > most)
    return InvalidField("worlds", "needs 1 to ", most, " names, but has ",
                        worlds.size());
  absl::flat_hash_set<std::string_view> names(worlds.size());
  for (int i = 0; i < worlds.size(); ++i) {
    if (!names.insert(worlds[i]).second)
      return InField(
          "worlds", i,
          absl::InvalidArgumentError(Quote(worlds[i]) + " is listed twice"));
  }
  return absl::OkStatus();
}

absl::Status CheckEpoch(uint64_t given, uint64_t actual) {
  if (given == 0 || given == actual) return absl::OkStatus();
  return WithReason(
      AtField("epoch", absl::AbortedError(absl::StrCat(
                           "is ", given, ", but the world's is ", actual))),
      "WRONG_EPOCH", {{"epoch", absl::StrCat(actual)}});
}

absl::Status Stopping() {
  return absl::UnavailableError("the daemon is stopping");
}

std::string ShardPrefix(std::optional<uint32_t> shard) {
  return shard ? absl::StrCat(*shard, "/") : "";
}

absl::Status CheckShard(const std::string& name,
                        std::optional<uint32_t> shard) {
  if (!shard || name.find('/') == std::string::npos ||
      name.starts_with(ShardPrefix(shard)))
    return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      Quote(name), " is not of this daemon, which is shard ", *shard));
}

absl::Status CheckWorldName(const std::string& name,
                            std::optional<uint32_t> shard) {
  const std::string prefix = ShardPrefix(shard);
  if (name.starts_with(prefix)) return CheckName(name.substr(prefix.size()));
  PHYSD_RETURN_IF_ERROR(CheckShard(name, shard));
  return absl::InvalidArgumentError(
      absl::StrCat("must start with ", Quote(prefix), ", the daemon's shard"));
}

}  // namespace physd::server
