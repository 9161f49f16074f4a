#include "core/mechanics/characters/controller.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/tolerances.h"
#include "core/math/rotation.h"
#include "core/mechanics/characters/own_motion.h"
#include "core/mechanics/characters/pushers.h"
#include "core/state/waking.h"

namespace physd::internal {

namespace {

// A move to a target overrides the controller.
bool IsControlled(const State& state, uint32_t body) {
  return !state.bodies[body].disabled && !state.targets.contains(body);
}

// At the centre of mass, so that a crate slides rather than topples.
void PushAside(State& state, BroadPhase& broad_phase, const Blocking& wall,
               Vec3 velocity, float force) {
  const uint32_t index = state.colliders[wall.collider].body;
  Body& body = state.bodies[index];
  const float gain =
      std::min(dot(body.linear - velocity, wall.normal),
               force * state.tuning.step_seconds * body.inverse_mass);
  if (!body.dynamic() || gain <= 0) return;
  body.linear -= wall.normal * gain * body.free_linear();
  Wake(state, index);
  broad_phase.Follow(state, body, Bounds(), 0);
}

void SetShift(State& state, BroadPhase& broad_phase, uint32_t index,
              Vec3 shift) {
  Body& body = state.bodies[index];
  body.linear =
      LimitSpeed(shift / state.tuning.step_seconds) * body.free_linear();
  if (body.linear == Vec3(0) && body.angular == Vec3(0)) return;
  Wake(state, index);
  broad_phase.Follow(state, body, Bounds(), 0);
  broad_phase.ApplyMoves(state);
}

void Face(const Tuning& tuning, const Quaternion& rotation, Body& body) {
  const Quat turn = ToFloat(rotation) * conjugate(body.rotation);
  const Vec3 angle = ShortestTurn(turn) * body.free_angular();
  body.angular = length(angle) < 1e-5F ? Vec3(0) : angle / tuning.step_seconds;
}

bool IsMovingSolid(const Body& body) {
  return body.type == BodyType::kKinematic && !body.character && body.awake();
}

// Static bodies, and kinematic ones that are at rest.
bool StandsStill(const Body& body) {
  return !body.dynamic() && !body.awake() && !body.character;
}

Placement PlacementAfterStep(const Tuning& tuning, const Body& body) {
  return {normalize(RotationFromVector(body.angular * tuning.step_seconds) *
                    body.rotation),
          body.center + DVec3(body.linear * tuning.step_seconds)};
}

// Reports the start of a crush, and keeps the character's state of it.
void NoteCrush(State& state, uint32_t body, const PushPlane* crusher,
               CharacterState& character) {
  const bool was_crushed = character.crushing_body != BodyId{};
  const Collider* collider =
      crusher != nullptr ? &state.colliders[crusher->collider] : nullptr;
  character.crushing_body =
      collider != nullptr ? state.bodies[collider->body].id : BodyId{};
  character.crushing_collider =
      collider != nullptr ? collider->id : ColliderId{};
  character.crush_normal =
      crusher != nullptr ? ToPublic(crusher->normal) : Vector3();
  if (was_crushed || crusher == nullptr) return;
  state.events.emplace_back(
      CharacterCrushed{state.bodies[body].id, character.crushing_body,
                       character.crushing_collider, character.crush_normal});
}

// In the air, it keeps the speed with which it was pushed.
void TakeMomentum(const Pushers& pushers, CharacterState& character) {
  Vec3 momentum = ToFloat(character.momentum);
  for (const PushPlane& plane : pushers.planes())
    momentum += plane.normal *
                std::max(0.0F, plane.speed - dot(momentum, plane.normal));
  character.momentum = ToPublic(LimitSpeed(momentum));
}

}  // namespace

bool CharacterController::CanStand(const State& state,
                                   const BroadPhase& broad_phase,
                                   uint32_t body) {
  const auto overlaps = [&](bool crouching) {
    surroundings_.TakeParts(state, body, crouching);
    surroundings_.Gather(state, broad_phase, Vec3(0), 0, [&](uint32_t other) {
      return std::optional<Placement>(state.bodies[other]);
    });
    float depth = 0;
    surroundings_.ForEachNear(Vec3(0), 0, [&](const NearPiece& piece) {
      depth = std::max(depth, -piece.separation.distance);
    });
    return depth;
  };
  return overlaps(false) <=
         overlaps(true) + 0.1F * kCharacterSkin * state.tuning.length_unit;
}

// Characters that have already walked block it where they will be.
CharacterController::Move CharacterController::Walk(State& state,
                                                    BroadPhase& broad_phase,
                                                    uint32_t body,
                                                    CharacterState& character) {
  OwnMotion motion(state, body, character);
  Move move;
  surroundings_.TakeParts(state, body, character.crouching);
  surroundings_.Gather(
      state, broad_phase, Vec3(0), motion.Reach(), [&](uint32_t other) {
        const Body& record = state.bodies[other];
        move.near_kinematic |=
            record.type == BodyType::kKinematic && !record.character;
        const auto found = record.character ? moves_.find(other) : moves_.end();
        return Placement{
            record.rotation,
            record.center +
                DVec3(found == moves_.end() ? Vec3(0) : found->second.shift)};
      });
  Walker walker(surroundings_, motion.settings());
  Walker::Walls walls;
  move.frame = motion.Take(surroundings_, walker, walls);
  for (const Blocking& wall : walls)
    PushAside(state, broad_phase, wall, motion.wish(),
              motion.settings().push_force);
  move.shift = walker.at();
  if (walker.ground())
    move.ground = state.colliders[walker.ground()->collider].body;
  return move;
}

// Only what stands still can scrape it off: the rest may be riding too.
Vec3 CharacterController::Ride(const State& state,
                               const BroadPhase& broad_phase, uint32_t body,
                               const Move& move) {
  if (move.frame == Vec3(0)) return move.shift;
  surroundings_.Gather(
      state, broad_phase, move.shift, length(move.frame), [&](uint32_t other) {
        const Body& record = state.bodies[other];
        return StandsStill(record) ? std::optional<Placement>(record)
                                   : std::nullopt;
      });
  const WalkSettings settings = WalkSettingsOf(state, body);
  Walker walker(surroundings_, settings, move.shift);
  walker.Drift(move.frame);
  return walker.at();
}

// What stands still stops a push, and so does the body that it rides. Other
// characters make room in their next step.
void CharacterController::GatherBlockers(const State& state,
                                         const BroadPhase& broad_phase,
                                         const Move& move, Vec3 around,
                                         float reach) {
  surroundings_.Gather(state, broad_phase, around, reach,
                       [&](uint32_t other) -> std::optional<Placement> {
                         const Body& record = state.bodies[other];
                         if (StandsStill(record)) return record;
                         if (other == move.ground && !record.character)
                           return PlacementAfterStep(state.tuning, record);
                         return std::nullopt;
                       });
}

Vec3 CharacterController::Yield(State& state, const BroadPhase& broad_phase,
                                uint32_t body, const Move& move, Vec3 at) {
  CharacterState& character = state.characters.at(body);
  solids_.TakeParts(state, body, character.crouching);
  solids_.Gather(
      state, broad_phase, move.shift, length(at - move.shift),
      [&](uint32_t other) {
        const Body& record = state.bodies[other];
        const bool pushes =
            IsMovingSolid(record) ||
            (record.id == character.crushing_body && !record.dynamic());
        return pushes ? std::optional<Placement>(record) : std::nullopt;
      });
  Pushers pushers(state, body, solids_, move.shift);
  if (pushers.AddFirstHit(at)) {
    const WalkSettings settings = WalkSettingsOf(state, body);
    pushers.Push(at, [&](Vec3 from, Vec3 push) {
      GatherBlockers(state, broad_phase, move, from,
                     length(push) / std::max(settings.slope_cosine, 0.25F) +
                         settings.step_height);
      Walker walker(surroundings_, settings, from);
      walker.Yield(push);
      return walker.at();
    });
    if (!character.grounded) TakeMomentum(pushers, character);
  }
  NoteCrush(state, body, pushers.FindCrusher(at), character);
  return at;
}

void CharacterController::Carry(State& state, BroadPhase& broad_phase,
                                uint32_t body, const Move& move) {
  const CharacterState& character = state.characters.at(body);
  if (move.frame == Vec3(0) && !move.near_kinematic &&
      character.crushing_body == BodyId{})
    return;
  surroundings_.TakeParts(state, body, character.crouching);
  const Vec3 at = Yield(state, broad_phase, body, move,
                        Ride(state, broad_phase, body, move));
  if (at != move.shift) SetShift(state, broad_phase, body, at);
}

// All walk before any is carried, so that those on one platform meet truly.
bool CharacterController::Run(State& state, BroadPhase& broad_phase) {
  moves_.clear();
  before_.clear();
  for (auto& [body, character] : state.characters) {
    before_.push_back(character);
    character.input_number = character.input.number;
    if (!IsControlled(state, body)) continue;
    if (character.input.rotation)
      Face(state.tuning, *character.input.rotation, state.bodies[body]);
    const Move move = Walk(state, broad_phase, body, character);
    moves_.emplace(body, move);
    SetShift(state, broad_phase, body, move.shift);
  }
  bool any = false;
  auto before = before_.begin();
  for (auto& [body, character] : state.characters) {
    const auto move = moves_.find(body);
    move != moves_.end() ? Carry(state, broad_phase, body, move->second)
                         : NoteCrush(state, body, nullptr, character);
    const bool changed = character != *before++;
    if (changed) state.changed_characters.push_back(state.bodies[body].id);
    any |= changed || state.bodies[body].linear != Vec3(0);
  }
  return any;
}

}  // namespace physd::internal
