#include "server/scheduling/admission.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/base/error_details.h"
#include "server/base/errors.h"
#include "server/base/limits.h"

namespace physd::server {

// Work that has only spare time would take all that there is. If it counted in
// full, a single runaway world could close the daemon to healthy ones.
double Admission::load() const {
  constexpr double kMostSpareTimeLoad = 0.5;
  return real_time_load() +
         std::min(ShareOf(kSpareTimeLoad), kMostSpareTimeLoad);
}

absl::Status Admission::CheckWorld() const {
  if (draining_)
    return WithReason(absl::ResourceExhaustedError(
                          "the daemon is draining, and takes no new world"),
                      "DRAINING");
  PHYSD_RETURN_IF_ERROR(
      CheckLimit("the daemon", counts_[kWorlds] + counts_[kReservedNames] + 1,
                 capacity_.worlds, "worlds"));
  const auto percent = static_cast<int64_t>(100 * load());
  if (percent < capacity_.load_percent) return absl::OkStatus();
  return PastLimit(
      absl::StrCat("the daemon's worlds need ", percent,
                   "% of its threads' time, and it takes no more from ",
                   capacity_.load_percent, "%"),
      "load-percent");
}

absl::Status Admission::CheckStream() const {
  return CheckLimit("the daemon", counts_[kStreams] + 1, capacity_.streams,
                    "streams");
}

absl::Status Admission::CheckSubscribers(int64_t more) const {
  return CheckLimit("the daemon", counts_[kSubscribers] + more,
                    capacity_.subscribers, "subscribers");
}

}  // namespace physd::server
