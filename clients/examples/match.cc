#include "clients/examples/match.h"

#include <cmath>
#include <utility>

namespace arena {

namespace {

constexpr int kShotsPerTick = 200;
constexpr uint64_t kLagTicks = kTickRate / 10;

}  // namespace

Match::Match(std::string world)
    : world_(std::move(world)), places_(HitboxId(kPlayers, 0)) {}

void Match::Observe(const physd::v1::Frame& frame) {
  const auto note = [&](const auto& body) {
    if (body.id() < places_.size())
      places_[body.id()] = {body.position().x(), body.position().y(),
                            body.position().z()};
  };
  for (const physd::v1::Body& body : frame.bodies()) note(body);
  for (const physd::v1::BodyState& state : physd::StatesOf(frame.poses()))
    note(state);
  tick_ = frame.tick();
  seen_[tick_] = places_;
  while (seen_.size() > kLagTicks + 1) seen_.erase(seen_.begin());
}

void Match::MovePlayer(int player, physd::v1::ApplyCommandsRequest& request) {
  Point& velocity = velocities_[player];
  if ((tick_ + player) % kTickRate == 0) velocity = {Any(5), 0, Any(5)};
  physd::v1::CharacterInput& input =
      *request.add_commands()->mutable_move_character();
  input.set_id(PlayerId(player));
  input.set_number(tick_);
  Write(velocity, input.mutable_velocity());
  if (random_() % 200 == 0) input.set_jump_speed(5);

  // Hitboxes go to where the player is about to be.
  const Point& feet = places_[PlayerId(player)];
  const Point next = {feet.x + velocity.x / kTickRate, feet.y,
                      feet.z + velocity.z / kTickRate};
  for (int part = 0; part < kHitboxes; ++part) {
    physd::v1::SetKinematicTarget& target =
        *request.add_commands()->mutable_set_kinematic_target();
    target.set_id(HitboxId(player, part));
    Write(HitboxPlace(next, part, tick_ + 1), target.mutable_position());
  }
}

void Match::WriteCommands(physd::v1::ApplyCommandsRequest& request) {
  request.set_world(world_);
  for (int player = 0; player < kPlayers; ++player) MovePlayer(player, request);
}

std::vector<int> Match::WriteShots(physd::v1::QueryWorldRequest& request) {
  request.set_world(world_);
  const auto& [seen_tick, seen] = *seen_.begin();
  std::vector<int> targets;
  for (int shot = 0; shot < kShotsPerTick; ++shot) {
    const int shooter = shot % kPlayers;
    const int target = targets.emplace_back(
        (shooter + 1 + random_() % (kPlayers - 1)) % kPlayers);
    const Point& feet = seen[PlayerId(shooter)];
    const Point eye = {feet.x, feet.y + 1.9, feet.z};
    const Point& aim =
        seen[HitboxId(target, static_cast<int>(random_() % kHitboxes))];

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
  return targets;
}

void Match::Judge(const std::vector<int>& targets,
                  const physd::v1::QueryWorldResponse& response) {
  for (int shot = 0; shot < response.results_size(); ++shot) {
    const auto& hits = response.results(shot).hits();
    ++score_.shots;
    ++(hits.empty()                               ? score_.unfair_misses
       : OwnerOf(hits[0].body()) == targets[shot] ? score_.hits
                                                  : score_.blocked);
  }
}

}  // namespace arena
