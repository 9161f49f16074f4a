#include "clients/examples/match.h"

#include <cmath>

#include "physd/error_details.h"

namespace arena {

namespace {

constexpr int kShotsPerTick = 200;
constexpr uint64_t kLagTicks = kTickRate / 10;

Point PlaceOf(const physd::PackedPoses& poses, uint64_t body) {
  const auto position = poses.PositionOf(body);
  return {position[0], position[1], position[2]};
}

template <typename Numbers>
void Append(const Point& point, Numbers* numbers) {
  for (const double number : {point.x, point.y, point.z}) numbers->Add(number);
}

}  // namespace

void Match::Observe(const physd::Mirror& mirror) {
  tick_ = mirror.tick();
  seen_[tick_] = mirror.poses();
  while (seen_.size() > kLagTicks + 1) seen_.erase(seen_.begin());
}

void Match::MovePlayers(physd::v1::MoveCharacters& moves) {
  // If this program stalls, its players stop.
  moves.set_ticks(kTickRate / 2);
  for (int player = 0; player < kPlayers; ++player) {
    Point& velocity = velocities_[player];
    if ((tick_ + player) % kTickRate == 0) velocity = {Any(5), 0, Any(5)};
    moves.add_ids(PlayerId(player));
    Append(velocity, moves.mutable_velocities());
    moves.add_jump_speeds(random_() % 200 == 0 ? 5 : 0);
  }
}

// A hitbox is attached to its player, so its target is only its offset.
void Match::SwingHitboxes(physd::v1::SetKinematicTargets& targets) const {
  for (int part = 0; part < kHitboxes; ++part) {
    if (!Swings(part)) continue;
    const Point offset = HitboxOffset(part, tick_ + 1);
    for (int player = 0; player < kPlayers; ++player) {
      targets.add_ids(HitboxId(player, part));
      Append(offset, targets.mutable_positions());
    }
  }
}

physd::v1::ApplyCommandsRequest Match::NextCommands() {
  physd::v1::ApplyCommandsRequest batch;
  MovePlayers(*batch.add_commands()->mutable_move_characters());
  SwingHitboxes(*batch.add_commands()->mutable_set_kinematic_targets());
  return batch;
}

physd::v1::QueryWorldRequest Match::NextShots() {
  physd::v1::QueryWorldRequest request;
  const auto& [seen_tick, seen] = *seen_.begin();
  targets_.clear();
  for (int shot = 0; shot < kShotsPerTick; ++shot) {
    const int shooter = shot % kPlayers;
    const int target = targets_.emplace_back(
        (shooter + 1 + random_() % (kPlayers - 1)) % kPlayers);
    const Point feet = PlaceOf(seen, PlayerId(shooter));
    const Point eye = {feet.x, feet.y + 1.9, feet.z};
    const Point aim = PlaceOf(
        seen, HitboxId(target, static_cast<int>(random_() % kHitboxes)));

    physd::v1::Query& query = *request.add_queries();
    query.set_at_tick(static_cast<double>(seen_tick));
    physd::v1::RayCast& ray = *query.mutable_ray_cast();
    Write(eye, ray.mutable_origin());
    Write({aim.x - eye.x, aim.y - eye.y, aim.z - eye.z},
          ray.mutable_direction());
    ray.set_max_distance(
        std::hypot(aim.x - eye.x, aim.y - eye.y, aim.z - eye.z));
    ray.mutable_filter()->set_mask(kSolidLayer | kHitboxLayer);
  }
  return request;
}

absl::Status Match::Judge(
    const absl::StatusOr<physd::v1::QueryWorldResponse>& answer) {
  for (int shot = 0; shot < kShotsPerTick; ++shot) {
    ++score_.shots;
    // The answer as a whole fails only if every shot does.
    absl::Status status =
        answer.ok() ? physd::StatusOf(answer->results(shot)) : answer.status();
    if (!status.ok()) {
      if (physd::DetailsOf(status).reason != "OUTSIDE_HISTORY") return status;
      ++score_.too_old;
      continue;
    }
    const auto& hits = answer->results(shot).hits();
    ++(hits.empty()                                ? score_.unfair_misses
       : OwnerOf(hits[0].body()) == targets_[shot] ? score_.hits
                                                   : score_.blocked);
  }
  return absl::OkStatus();
}

}  // namespace arena
