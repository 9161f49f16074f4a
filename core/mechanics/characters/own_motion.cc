#include "core/mechanics/characters/own_motion.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/tolerances.h"
#include "core/math/rotation.h"

namespace physd::internal {

namespace {

void ReportGround(const State& state, const Body& body,
                  const std::optional<Ground>& ground,
                  CharacterState& character) {
  character.grounded = ground.has_value();
  character.ground_body =
      ground ? state.bodies[state.colliders[ground->collider].body].id
             : BodyId{};
  character.ground_collider =
      ground ? state.colliders[ground->collider].id : ColliderId{};
  character.ground_normal = ground ? ToPublic(ground->normal) : Vector3();
  character.ground_material =
      ground ? state.MaterialNear(ground->collider,
                                  body.center + DVec3(ground->point))
             : std::nullopt;
}

}  // namespace

OwnMotion::OwnMotion(const State& state, uint32_t body, const Pull& pull,
                     CharacterState& character)
    : state_(state),
      body_(state.bodies[body]),
      character_(character),
      settings_(WalkSettingsOf(state, body, pull.up)),
      seconds_(state.tuning.step_seconds),
      gravity_(pull.down),
      weightless_(pull.weightless),
      wish_(ToFloat(character.input.velocity) * body_.free_linear()),
      momentum_(ToFloat(character.momentum) * body_.free_linear()),
      jump_(std::exchange(character.input.jump_speed, 0)) {
  if (state.components.medium_count > 0)
    water_ = AddWater(state, body, body_, -pull.up, nullptr);
}

float OwnMotion::Reach() const {
  const float speed = length(wish_) + length(momentum_) +
                      length(ToFloat(character_.knockback)) +
                      length(water_.flow) + length(body_.linear) + jump_ +
                      std::abs(gravity_) * seconds_;
  const float of_frame = character_.grounded && jump_ == 0
                             ? 0
                             : kFrameSpeedRange * state_.tuning.length_unit;
  return (speed + of_frame) * seconds_ /
             std::max(settings_.slope_cosine, 0.25F) +
         std::max(settings_.step_height, settings_.snap_distance);
}

// How far the step moves the collider's body, at `point` from the character.
Vec3 OwnMotion::ShiftOf(uint32_t collider, Vec3 point) const {
  const Body& other = state_.bodies[state_.colliders[collider].body];
  return other.linear * seconds_ +
         Displacement(RotationFromVector(other.angular * seconds_),
                      Vec3(body_.center - other.center) + point);
}

// The acceleration that the character's push gives the body, over
// kCharacterGrip. A body counts as light above 1, which by default is 25 kg.
float OwnMotion::Lightness(const Body& body) const {
  return body.dynamic() ? settings_.push_force * body.inverse_mass /
                              (kCharacterGrip * state_.tuning.length_unit)
                        : 0;
}

// To the solver a character's mass is infinite, so a light body that it
// squeezes can leave at any speed. If it took on that speed, it would squeeze
// harder still. So dynamic ground speeds it up only gradually, the faster the
// heavier that is, but lifts it at once. Light ground that sinks may stop at
// any time, and is followed a step later.
Vec3 OwnMotion::LimitCarry(const Body& body, Vec3 normal, Vec3 shift) const {
  const float lightness = Lightness(body);
  if (lightness == 0) return shift;
  const float rise = dot(shift, normal);
  const Vec3 lift = normal * std::max(0.0F, rise);
  const Vec3 rest = shift - (lightness > 1 ? normal * rise : lift);
  const float gain = kCharacterGrip * state_.tuning.length_unit *
                     (1 + 1 / lightness) * seconds_;
  const float most = (length(momentum_) + gain) * seconds_;
  return lift + (length(rest) > most ? rest * (most / length(rest)) : rest);
}

// How far the ground takes it along, with a conveyor's surface.
Vec3 OwnMotion::CarriedBy(const std::optional<Ground>& ground) const {
  if (!ground) return Vec3(0);
  const Collider& collider = state_.colliders[ground->collider];
  const Body& body = state_.bodies[collider.body];
  const Vec3 belt = collider.SurfaceVelocity(
      body, *state_.collider_definitions[ground->collider]);
  const Vec3 shift = ShiftOf(ground->collider, ground->point);
  return belt * seconds_ + LimitCarry(body, ground->normal, shift);
}

// The solid whose velocity is most like its own, unless a nearer one is within
// a jump's speed of that, as the floor of a lift that goes down is. Light
// bodies do not count.
Vec3 OwnMotion::ChooseFrame(const Surroundings& surroundings, Vec3 at) const {
  const auto speed_in = [&](Vec3 frame) {
    return length(momentum_ - frame / seconds_);
  };
  Vec3 frame(0);
  bool any_kinematic = false;
  for (const Obstacle& obstacle : surroundings.obstacles()) {
    if (!obstacle.body->awake() || obstacle.body->character ||
        Lightness(*obstacle.body) > 1)
      continue;
    any_kinematic |= !obstacle.body->dynamic();
    const Vec3 shift = ShiftOf(obstacle.collider, Vec3(0));
    if (speed_in(shift) < speed_in(frame)) frame = shift;
  }
  if (!any_kinematic) return frame;
  const float fastest =
      speed_in(frame) + kFrameSpeedRange * state_.tuning.length_unit;
  float nearest = kHuge;
  surroundings.ForEachNear(at, kFrameDistance * state_.tuning.length_unit,
                           [&](const NearPiece& piece) {
                             const Body& body = *piece.obstacle.body;
                             if (body.dynamic() || body.character ||
                                 piece.separation.distance >= nearest)
                               return;
                             const Vec3 shift =
                                 ShiftOf(piece.obstacle.collider, Vec3(0));
                             if (speed_in(shift) > fastest) return;
                             nearest = piece.separation.distance;
                             frame = shift;
                           });
  return frame;
}

// Other ground sets the character's speed outright.
bool OwnMotion::KeepsMomentum(const Walker& walker) const {
  return !walker.ground() ||
         state_.bodies[state_.colliders[walker.ground()->collider].body]
             .dynamic();
}

Vec3 OwnMotion::Walk(Walker& walker, Walker::Walls& walls) {
  const std::optional<Ground> start = walker.ground();
  const Vec3 move = Across(wish_ + Knockback(), settings_.up) * seconds_;
  const float steepest =
      std::sqrt(1 - Square(settings_.slope_cosine)) / settings_.slope_cosine;
  walls = walker.Walk(move);
  walker.Settle(settings_.snap_distance + length(move) * steepest);
  const Vec3 carried = CarriedBy(walker.ground() ? walker.ground() : start);
  momentum_ = KeepsMomentum(walker) ? carried / seconds_ : Vec3(0);
  return carried;
}

// A wall takes only the speed with which the character gains on it.
Vec3 OwnMotion::Fly(const Surroundings& surroundings, Walker& walker,
                    Walker::Walls& walls) {
  const Vec3 up = settings_.up;
  const Vec3 frame = ChooseFrame(surroundings, walker.at());
  Vec3 relative = momentum_ - frame / seconds_;
  walls = walker.Walk(Across(wish_ + Knockback() + relative, up) * seconds_);
  for (const Blocking& wall : walls) {
    const float receding = std::min(
        0.0F,
        dot(ShiftOf(wall.collider, Vec3(0)) - frame, wall.normal) / seconds_);
    relative -=
        wall.normal * std::min(0.0F, dot(relative, wall.normal) - receding);
  }
  const float own = dot(relative, up);
  const float speed = own + (weightless_ ? dot(wish_, up) : 0);
  const bool free = walker.Fly((speed - 0.5F * gravity_ * seconds_) * seconds_);
  relative -= up * (free ? gravity_ * seconds_ : own);
  if (walker.ground()) relative = Vec3(0);
  momentum_ = KeepsMomentum(walker) ? relative + frame / seconds_ : Vec3(0);
  return frame;
}

bool OwnMotion::Swims() const {
  return HasWeight() &&
         water_.submersion.share >
             (character_.swimming ? kWadingShare : kSwimmingShare) &&
         dot(momentum_ - water_.flow, settings_.up) <
             2 * kFloatingSpeed * state_.tuning.length_unit;
}

// Drag brings its momentum to that of the current, plus a drift towards the
// depth at which it floats. It cannot swim upwards out of the water.
Vec3 OwnMotion::Swim(Walker& walker, Walker::Walls& walls) {
  constexpr float kFullEffectShare = 0.25F;
  constexpr float kRestingShare = 0.005F;
  const Vec3 up = settings_.up;
  const float fastest = kFloatingSpeed * state_.tuning.length_unit;
  const float too_deep =
      std::clamp((water_.submersion.share - kFloatingShare) / kFullEffectShare,
                 -1.0F, 1.0F);
  const float stroke = dot(wish_, up);
  const bool drifts = stroke >= 0 && std::abs(too_deep) > kRestingShare &&
                      !(too_deep < 0 && walker.ground());
  const Vec3 goal = (water_.flow + up * (drifts ? too_deep * fastest : 0)) *
                    body_.free_linear();
  const Vec3 excess = (momentum_ - goal) / (1 + kSwimmingDrag * seconds_);
  momentum_ = length(excess) < kRestingShare * fastest ? goal : goal + excess;
  walls = walker.Walk(Across(wish_ + Knockback() + momentum_, up) * seconds_);
  const float rise = dot(momentum_, up) +
                     (stroke > 0 ? stroke * std::max(0.0F, too_deep) : stroke);
  if (!walker.Fly(rise * seconds_)) momentum_ = Across(momentum_, up);
  return Vec3(0);
}

void OwnMotion::LoseKnockback(const Walker::Walls& walls) {
  if (character_.knockback == Vector3()) return;
  Vec3 knockback = ToFloat(character_.knockback);
  for (const Blocking& wall : walls)
    knockback -= wall.normal * std::min(0.0F, dot(knockback, wall.normal));
  character_.knockback = ToPublic(knockback);
}

Vec3 OwnMotion::Take(const Surroundings& surroundings, Walker& walker,
                     Walker::Walls& walls) {
  const bool swims = Swims();
  walker.Separate();
  if (character_.grounded || momentum_ == Vec3(0))
    walker.Settle(character_.grounded && HasWeight() && !swims
                      ? settings_.snap_distance
                      : 0);
  const bool afloat =
      swims && water_.submersion.share < (1 + kFloatingShare) / 2;
  const bool jumps = HasWeight() &&
                     (walker.ground() || character_.grounded || afloat) &&
                     jump_ > 0;
  if (jumps) {
    takeoff_speed_ = jump_;
    momentum_ = (swims ? water_.flow : CarriedBy(walker.ground()) / seconds_) +
                settings_.up * jump_;
  }
  character_.swimming = swims && !jumps;
  const Vec3 frame = character_.swimming ? Swim(walker, walls)
                     : walker.ground() && HasWeight() && !jumps
                         ? Walk(walker, walls)
                         : Fly(surroundings, walker, walls);
  character_.momentum = ToPublic(LimitSpeed(momentum_));
  LoseKnockback(walls);
  ReportGround(state_, body_, walker.ground(), character_);
  return frame;
}

}  // namespace physd::internal
