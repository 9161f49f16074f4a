#include "clients/physctl/terminal/format.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace physd::physctl {

std::string Decimal(double number) {
  return absl::StrFormat("%.3f", std::abs(number) < 0.0005 ? 0 : number);
}

std::string Percent(double share) {
  return absl::StrFormat("%.1f%%", 100 * share);
}

std::string Counted(uint64_t count, const char* one, const char* many) {
  return absl::StrCat(count, " ", count == 1 ? one : many);
}

std::string Format(const v1::Vector3& vector) {
  return absl::StrCat("(", Decimal(vector.x()), ", ", Decimal(vector.y()), ", ",
                      Decimal(vector.z()), ")");
}

std::string Format(const v1::Quaternion& rotation) {
  return absl::StrCat("(", Decimal(rotation.x()), ", ", Decimal(rotation.y()),
                      ", ", Decimal(rotation.z()), ", ", Decimal(rotation.w()),
                      ")");
}

std::string StateOf(const v1::World& world) {
  if (!world.stop_reason().empty()) return "stopped";
  if (world.paused()) return "paused";
  return world.overrunning() ? "overrunning" : "running";
}

std::string NameOfShard(std::optional<uint32_t> shard) {
  return shard ? absl::StrCat("shard ", *shard) : "the daemon";
}

std::string NameOf(const v1::Daemon& daemon) {
  return NameOfShard(daemon.has_shard() ? std::optional(daemon.shard())
                                        : std::nullopt);
}

}  // namespace physd::physctl
