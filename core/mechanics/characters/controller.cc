#include "core/mechanics/characters/controller.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/tolerances.h"
#include "core/math/rotation.h"
#include "core/mechanics/characters/knockback.h"
#include "core/mechanics/characters/pushers.h"
#include "core/state/poses.h"
#include "core/state/waking.h"

namespace physd::internal {

namespace {

// A move to a target, or an attachment, overrides the controller.
bool IsControlled(const State& state, uint32_t body) {
  return !state.bodies[body].disabled && !state.targets.contains(body) &&
         !state.components.attachments.contains(body);
}

// At the centre of mass, so that a crate slides rather than topples. The feet
// push the ground back, so nothing comes of pushing the body that it stands on.
void PushAside(State& state, BroadPhase& broad_phase, const Blocking& wall,
               uint32_t ground, Vec3 velocity, float force) {
  const uint32_t pushed = state.colliders[wall.collider].body;
  const Body& body = state.bodies[pushed];
  if (!body.dynamic() || body.inverse_mass == 0 || pushed == ground) return;
  const Body& footing = state.bodies[ground];
  const float impulse =
      std::min(dot(body.linear - velocity -
                       (footing.dynamic() ? footing.linear : Vec3(0)),
                   wall.normal) /
                   (body.inverse_mass + footing.inverse_mass),
               force * state.tuning.step_seconds);
  for (const uint32_t index : {pushed, ground}) {
    Body& record = state.bodies[index];
    if (!(impulse > 0) || !record.dynamic()) continue;
    record.linear +=
        wall.normal *
        ((index == pushed ? -impulse : impulse) * record.inverse_mass) *
        record.free_linear();
    Wake(state, index);
    broad_phase.Follow(state, record, Bounds(), 0);
  }
}

// A jump parts the character and its ground at the speed of the jump.
void PushOff(State& state, BroadPhase& broad_phase, uint32_t body,
             uint32_t ground, Vec3 up, float speed) {
  Body& record = state.bodies[ground];
  const float inverse_mass =
      InverseOfMass(state.body_details[body].properties->character->mass);
  if (!record.dynamic() || inverse_mass == 0) return;
  const InverseMass inverse = InverseMass::Of(record);
  const Vec3 arm = state.bodies[body].center - record.center;
  const Vec3 impulse = up * (-speed / (inverse_mass + inverse.At(arm, up)));
  record.linear = LimitSpeed(record.linear + inverse.linear * impulse);
  record.angular =
      LimitSpeed(record.angular + inverse.Turn(cross(arm, impulse)));
  Wake(state, ground);
  broad_phase.Follow(state, record, Bounds(), 0);
}

// A person keeps their balance by shifting their weight within the length of a
// foot. So one who stands that near to over a body's centre of mass does not
// tip or roll it. From twice as far, the weight acts where they stand.
Vec3 Balanced(Vec3 arm, Vec3 up, float length_unit) {
  constexpr float kFootReach = 0.12F;
  const Vec3 level = Across(arm, up);
  const float reach = kFootReach * length_unit;
  return arm -
         level * std::max(0.0F, 2 * reach / std::max(length(level), reach) - 1);
}

// One that stands still lets its ground sleep, and then sleeps with it.
void Weigh(State& state, uint32_t body, const Ground& ground, const Pull& pull,
           const CharacterState& before, CharacterEffects& effects) {
  const uint32_t index = state.colliders[ground.collider].body;
  const Body& record = state.bodies[index];
  const CharacterState& now = state.characters.at(body);
  if (!record.dynamic() || now.swimming ||
      state.body_details[body].properties->character->mass == 0)
    return;
  const Vec3 arm =
      Balanced(Vec3(state.bodies[body].center - record.center) + ground.point,
               pull.up, state.tuning.length_unit);
  // The point cannot sink faster than the character did, or a block that spins
  // under it would lend it speed.
  const float own = dot(state.bodies[body].linear, pull.up);
  const float speed = before.grounded
                          ? std::max(own, dot(record.VelocityAt(arm), pull.up))
                          : dot(ToFloat(before.momentum), pull.up);
  effects.weights.emplace_back(body, index, arm, pull, speed);
  if (now.ground_body != before.ground_body ||
      now.input.velocity != Vector3() || now.knockback != Vector3()) {
    Wake(state, index);
  } else {
    effects.carriers[body] = index;
  }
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

// Spins it to the input's rotation, which a planet tips upright.
void Face(const Tuning& tuning, const CharacterInput& input, const Pull& pull,
          Body& body) {
  Quat goal = input.rotation ? ToFloat(*input.rotation) : body.rotation;
  if (pull.on_planet) goal = Upright(goal, pull.up);
  const Vec3 angle =
      ShortestTurn(goal * conjugate(body.rotation)) * body.free_angular();
  body.angular = length(angle) < 1e-5F ? Vec3(0) : angle / tuning.step_seconds;
}

bool IsMovingSolid(const Body& body) {
  return body.type == BodyType::kKinematic && !body.character && body.awake();
}

// Static bodies, and kinematic ones that are at rest.
bool StandsStill(const Body& body) {
  return !body.dynamic() && !body.awake() && !body.character;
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
void CharacterController::GatherForWalk(const State& state,
                                        const BroadPhase& broad_phase,
                                        float reach, Move& move) {
  surroundings_.Gather(state, broad_phase, Vec3(0), reach, [&](uint32_t other) {
    const Body& record = state.bodies[other];
    move.near_kinematic |=
        record.type == BodyType::kKinematic && !record.character;
    const auto found = record.character ? moves_.find(other) : moves_.end();
    return Placement{
        record.rotation,
        record.center +
            DVec3(found == moves_.end() ? Vec3(0) : found->second.shift)};
  });
}

CharacterController::Move CharacterController::Walk(
    State& state, BroadPhase& broad_phase, uint32_t body, const Pull& pull,
    CharacterState& character, CharacterEffects& effects) {
  const CharacterState& before = before_.back();
  OwnMotion motion(state, body, pull, character);
  Encounters encounters(state, body, character);
  Move move = {.up = pull.up};
  surroundings_.TakeParts(state, body, character.crouching);
  GatherForWalk(state, broad_phase, motion.Reach(), move);
  encounters.DropParted(surroundings_);
  if (const auto withheld = TakeShoves(state, broad_phase, body, pull,
                                       surroundings_, effects.impacts)) {
    motion.Withhold(*withheld);
    GatherForWalk(state, broad_phase, motion.Reach(), move);
  }
  const Vec3 velocity = motion.velocity();
  Walker walker(surroundings_, motion.settings());
  Walker::Walls walls;
  move.frame = motion.Take(surroundings_, walker, walls);
  move.shift = walker.at();
  if (walker.ground())
    move.ground = state.colliders[walker.ground()->collider].body;
  for (const Blocking& wall : walls)
    PushAside(state, broad_phase, wall,
              walker.ground() ? move.ground : kWorldBody, motion.wish(),
              motion.settings().push_force);
  if (walker.ceiling()) walls.push_back(*walker.ceiling());
  for (const Blocking& wall : walls)
    encounters.Add(wall.collider, wall.normal, -dot(velocity, wall.normal));
  if (character.ground_body != before.ground_body) WakeGroundOf(state, before);
  if (motion.takeoff_speed() > 0)
    PushOff(state, broad_phase, body, state.BodyOrWorld(before.ground_body),
            pull.up, motion.takeoff_speed());
  if (walker.ground())
    Weigh(state, body, *walker.ground(), pull, before, effects);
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
  const WalkSettings settings = WalkSettingsOf(state, body, move.up);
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
    const WalkSettings settings = WalkSettingsOf(state, body, move.up);
    pushers.Push(at, [&](Vec3 from, Vec3 push) {
      GatherBlockers(state, broad_phase, move, from,
                     length(push) / std::max(settings.slope_cosine, 0.25F) +
                         settings.step_height);
      Walker walker(surroundings_, settings, from);
      walker.Yield(push);
      return walker.at();
    });
    if (!character.grounded) TakeMomentum(pushers, character);
    for (const PushPlane& plane : pushers.planes()) {
      if (state.colliders[plane.collider].body != move.ground)
        Encounters(state, body, character)
            .Add(plane.collider, plane.normal, plane.speed);
    }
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
bool CharacterController::Run(State& state, BroadPhase& broad_phase,
                              CharacterEffects& effects) {
  moves_.clear();
  before_.clear();
  for (auto& [body, character] : state.characters) {
    before_.push_back(character);
    character.input_number = character.input.number;
    if (!IsControlled(state, body)) continue;
    const Pull pull = PullOn(state, body);
    if (character.input.rotation || pull.on_planet)
      Face(state.tuning, character.input, pull, state.bodies[body]);
    if (pull.on_planet) effects.tipped.push_back(body);
    const Move move = Walk(state, broad_phase, body, pull, character, effects);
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
