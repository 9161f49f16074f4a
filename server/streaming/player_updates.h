// The frames of a subscription that is for a player.
#ifndef PHYSD_SERVER_STREAMING_PLAYER_UPDATES_H_
#define PHYSD_SERVER_STREAMING_PLAYER_UPDATES_H_

#include <string>

#include "absl/status/statusor.h"
#include "physd/v1/stream.pb.h"
#include "server/sim/changes.h"
#include "server/streaming/frame_source.h"

namespace physd::server {

// Refuses the options that a predictor cannot work with, and sets those that it
// needs.
absl::Status AdaptForPlayer(v1::WatchWorldsRequest& options);

// Whether its updates are the log itself, and not frames.
inline bool FollowsCommands(const v1::WatchWorldsRequest& options) {
  return options.has_for_player() && !options.has_interest();
}

// Each gives a serialised v1::PlayerUpdate. `frame` is used only with an
// interest.
absl::StatusOr<std::string> EncodePlayerStart(
    FrameSource& source, const v1::WatchWorldsRequest& options,
    std::string frame);
std::string EncodePlayerUpdate(const FrameSource& source,
                               const v1::WatchWorldsRequest& options,
                               const Changes& changes, std::string frame);

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_PLAYER_UPDATES_H_
