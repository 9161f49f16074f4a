#ifndef PHYSD_SERVER_FRAMES_CONTENT_FILTER_H_
#define PHYSD_SERVER_FRAMES_CONTENT_FILTER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "physd/v1/stream.pb.h"
#include "server/sim/changes.h"

namespace physd::server {

absl::Status CheckEventFilter(const v1::EventFilter& filter);

// Leaves out the poses, the states and the kinds of event that a subscriber
// does not want.
class ContentFilter {
 public:
  explicit ContentFilter(const v1::WatchWorldsRequest& options);

  bool passes_all() const { return poses_ && states_ && kinds_ == kAllKinds; }

  bool passes_collisions() const { return Passes(v1::EVENT_KIND_COLLISION); }

  Changes Apply(Changes changes) const;

 private:
  static constexpr uint64_t kAllKinds = UINT64_MAX;

  bool Passes(v1::EventKind kind) const { return (kinds_ >> kind & 1) != 0; }

  bool poses_;
  bool states_;
  // A bit for each EventKind.
  uint64_t kinds_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_CONTENT_FILTER_H_
