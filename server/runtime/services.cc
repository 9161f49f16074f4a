#include "server/runtime/services.h"

#include <malloc.h>

#include "absl/strings/str_cat.h"

namespace physd::runtime {

absl::Status Services::CheckMemory() const {
  const auto within = [this] {
    return static_cast<int64_t>(ResidentBytes() >> 20) < capacity.memory_mib;
  };
  if (within()) return absl::OkStatus();
  // What deleted worlds have freed is still resident.
  malloc_trim(0);
  if (within()) return absl::OkStatus();
  return scene::PastLimit(
      absl::StrCat("the daemon takes on no more while it uses ",
                   capacity.memory_mib, " MiB"),
      "memory-mib");
}

absl::Status Services::CheckLoad() const {
  const auto percent = static_cast<int64_t>(100 * metrics.load.Value());
  if (percent < capacity.load_percent) return absl::OkStatus();
  return scene::PastLimit(
      absl::StrCat("the daemon's worlds need ", percent,
                   "% of its threads' time, and it takes no more from ",
                   capacity.load_percent, "%"),
      "load-percent");
}

absl::Status Services::CheckStreams() const {
  return scene::CheckLimit("the daemon",
                           static_cast<int64_t>(metrics.streams.Value()) + 1,
                           capacity.streams, "streams");
}

absl::Status Services::CheckSubscribers(int64_t more) const {
  return scene::CheckLimit(
      "worlds: the daemon",
      static_cast<int64_t>(metrics.subscribers.Value()) + more,
      capacity.subscribers, "subscribers");
}

}  // namespace physd::runtime
