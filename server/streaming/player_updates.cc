#include "server/streaming/player_updates.h"

#include <utility>

#include "physd/v1/player.pb.h"
#include "server/base/errors.h"
#include "server/formats/snapshot.h"

namespace physd::server {

absl::Status AdaptForPlayer(v1::WatchWorldsRequest& options) {
  PHYSD_RETURN_IF_ERROR(InField(
      "for_player",
      CheckRange("player", options.for_player().player(), 0, kMostPlayers)));
  for (const auto& [field, given] :
       {std::pair("precision", options.has_precision()),
        {"omit_poses", options.omit_poses()},
        {"omit_states", options.omit_states()},
        {"events", options.has_events()},
        {"byte_budget", options.has_byte_budget()},
        {"queries", !options.queries().empty()},
        {"interest.event_layers", options.interest().has_event_layers()},
        {"interest.min_impulse", options.interest().min_impulse() != 0}}) {
    if (given) return InvalidField(field, "cannot be given with for_player");
  }
  options.set_idle_ticks(true);
  options.set_include_velocities(true);
  options.set_share_shapes(false);
  // The log is the same for every player, so they share a group.
  if (FollowsCommands(options)) options.mutable_for_player()->Clear();
  return absl::OkStatus();
}

absl::StatusOr<std::string> EncodePlayerStart(
    FrameSource& source, const v1::WatchWorldsRequest& options,
    std::string frame) {
  v1::PlayerUpdate update;
  update.set_paused(source.status.paused);
  v1::PlayerStart& start = *update.mutable_start();
  start.set_epoch(source.status.epoch);
  const LastBatches& last_batches = source.player_log.last_batches();
  if (FollowsCommands(options)) {
    absl::StatusOr<std::string> snapshot =
        WriteSnapshot(source.simulation, {.game_state = false});
    if (!snapshot.ok()) return snapshot.status();
    start.set_snapshot(*std::move(snapshot));
    for (const auto& [player, last] : last_batches)
      *start.add_last_batches() = last;
    update.set_position(source.player_log.CatchUp(source.model.world().tick()));
    return update.SerializeAsString();
  }
  if (const auto own = last_batches.find(options.for_player().player());
      own != last_batches.end()) {
    v1::LastBatch& last = *start.add_last_batches();
    last.set_player(own->first);
    last.set_tick(own->second.tick());
  }
  update.set_frame(std::move(frame));
  update.set_position(source.player_log.sealed_position());
  return update.SerializeAsString();
}

std::string EncodePlayerUpdate(const FrameSource& source,
                               const v1::WatchWorldsRequest& options,
                               const Changes& changes, std::string frame) {
  v1::PlayerUpdate update;
  update.set_paused(source.status.paused || source.status.closed);
  update.set_position(changes.log.empty() ? source.player_log.sealed_position()
                                          : changes.log.front()->position);
  if (FollowsCommands(options)) {
    for (const auto& piece : changes.log)
      update.mutable_log()->append(piece->bytes);
    return update.SerializeAsString();
  }
  update.set_frame(std::move(frame));
  update.set_length(changes.log_bytes);
  for (const auto& piece : changes.log) {
    for (const auto& [player, tick, next_tick] : piece->receipts) {
      if (player != options.for_player().player()) continue;
      v1::InputReceipt& receipt = *update.add_receipts();
      receipt.set_tick(tick);
      receipt.set_next_tick(next_tick);
    }
  }
  return update.SerializeAsString();
}

}  // namespace physd::server
