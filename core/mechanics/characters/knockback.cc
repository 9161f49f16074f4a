#include "core/mechanics/characters/knockback.h"

#include <algorithm>

#include "core/state/contact_graph.h"
#include "core/state/waking.h"

namespace physd::internal {
namespace {

float InverseMassOfCharacter(const State& state, uint32_t body) {
  return InverseOfMass(state.body_details[body].properties->character->mass);
}

// kNone in the air, or if the ground has gone.
uint32_t GroundOf(const State& state, const CharacterState& character) {
  const auto found = character.grounded
                         ? state.collider_of_id.find(character.ground_collider)
                         : state.collider_of_id.end();
  return found == state.collider_of_id.end() ? kNone : found->second;
}

// The most speed that the ground's friction takes from its knockback in one
// step.
float GroundGrip(const State& state, const CharacterState& character,
                 const Pull& pull) {
  const uint32_t ground = GroundOf(state, character);
  if (ground == kNone) return 0;
  return Material::Of(*state.collider_definitions[ground],
                      character.ground_material)
             .friction *
         std::abs(pull.down) * state.tuning.step_seconds;
}

class Shoves {
 public:
  Shoves(State& state, BroadPhase& broad_phase, uint32_t body, const Pull& pull)
      : state_(state),
        broad_phase_(broad_phase),
        index_(body),
        body_(state.bodies[body]),
        character_(state.characters.at(body)),
        inverse_mass_(InverseMassOfCharacter(state, body)),
        pull_(pull),
        up_(pull.up),
        wish_(Across(ToFloat(character_.input.velocity), up_) *
              body_.free_linear()),
        knockback_(ToFloat(character_.knockback)) {}

  std::optional<Vec3> Run(const Surroundings& surroundings,
                          std::vector<SweepImpact>& impacts) {
    if (pull_.on_planet) knockback_ = Across(knockback_, up_);
    knockback_ += pull_.level * state_.tuning.step_seconds;
    if (knockback_ != Vec3(0)) WearOff();
    const Vec3 worn = knockback_;
    for (const Obstacle& obstacle : surroundings.obstacles()) {
      const Body& other = *obstacle.body;
      if (inverse_mass_ == 0 || !other.dynamic() || !other.awake() ||
          other.id == character_.ground_body)
        continue;
      if (IsHeavy(other)) Foresee(surroundings, obstacle, impacts);
      if (other.last_step == state_.tick && other.inverse_mass > 0)
        TakeLastPushes(obstacle);
    }
    character_.knockback =
        ToPublic(LimitSpeed(knockback_ * body_.free_linear()));
    return knockback_ != worn ? std::optional(withheld_) : std::nullopt;
  }

 private:
  bool IsHeavy(const Body& other) const {
    return kShovingMassShare * other.inverse_mass <= inverse_mass_;
  }

  Body& BodyOf(const Obstacle& obstacle) {
    return state_.bodies[state_.colliders[obstacle.collider].body];
  }

  void WearOff() {
    const float speed = length(knockback_);
    const float of_water =
        character_.swimming
            ? state_.tuning.step_seconds *
                  (kSwimmingDrag * speed + state_.tuning.length_unit)
            : 0;
    spent_grip_ =
        std::min(speed, GroundGrip(state_, character_, pull_) + of_water);
    knockback_ =
        speed > spent_grip_ ? knockback_ * (1 - spent_grip_ / speed) : Vec3(0);
  }

  void TakeLastPushes(const Obstacle& obstacle) {
    for (const uint32_t own : body_.colliders) {
      const Contact* contact = FindContact(state_, own, obstacle.collider);
      if (contact == nullptr || !contact->touching) continue;
      for (const Manifold& manifold : contact->manifolds)
        TakeLastPush(manifold, BodyOf(obstacle));
    }
  }

  // What the solver did to the body in the last step would have been shared by
  // both, but for what the feet hold. That is a light body's bounce, or a heavy
  // one's steady push. A body that is squeezed can give any impulse, so the
  // gain is limited.
  void TakeLastPush(const Manifold& manifold, Body& other) {
    const Vec3 away = Across(-(manifold.turn * manifold.normal), up_);
    const float held =
        std::max(0.0F, GroundGrip(state_, character_, pull_) - spent_grip_) /
        inverse_mass_;
    const float excess = manifold.total_impulse * length(away) - held;
    if (dot(wish_, away) < 0 || !(excess > 0)) return;
    const float most =
        2 * manifold.approach_speed +
        kCharacterGrip * state_.tuning.length_unit * state_.tuning.step_seconds;
    const Vec3 gain =
        NormalizeOr(away, Vec3(0)) *
        std::min(most, excess / (1 / inverse_mass_ + 1 / other.inverse_mass));
    knockback_ += gain;
    spent_grip_ += held * inverse_mass_;
    if (!IsHeavy(other) || IsBraced(away)) return;
    other.linear = LimitSpeed(other.linear + gain * other.free_linear());
    broad_phase_.Follow(state_, other, Bounds(), 0);
  }

  // Whether it has a wall behind it, and so cannot yield along `way`.
  bool IsBraced(Vec3 way) const {
    return std::ranges::any_of(character_.contacts,
                               [&](const CharacterContact& contact) {
                                 return dot(ToFloat(contact.normal), way) <
                                        -kGentleCosine * length(way);
                               });
  }

  // A hit with no bounce. The character's own walk towards the body is no part
  // of it, since it stops by itself.
  void Foresee(const Surroundings& surroundings, const Obstacle& obstacle,
               std::vector<SweepImpact>& impacts) {
    Body& other = BodyOf(obstacle);
    const Vec3 apart = body_.center - other.center;
    const Vec3 coming = other.VelocityAt(apart) -
                        FrameVelocity(state_, index_, character_) - knockback_;

    const auto hit = surroundings.SweepAgainst(
        {&obstacle, 1}, Vec3(0), (wish_ - coming) * state_.tuning.step_seconds);
    if (!hit || std::abs(dot(hit->normal, up_)) > kGentleCosine) return;
    const Vec3 normal = normalize(Across(hit->normal, up_));
    const float closing =
        dot(coming, normal) - std::max(0.0F, dot(wish_, normal));
    if (!(closing > 0) || IsBraced(normal)) return;
    const Vec3 side = normal * -surroundings.Extent(-normal);
    const InverseMass inverse = InverseMass::Of(other);
    const float impulse =
        closing / (inverse_mass_ + inverse.At(apart + side, normal));
    knockback_ += normal * (impulse * inverse_mass_);
    other.linear = LimitSpeed(other.linear - inverse.linear * normal * impulse);
    other.angular = LimitSpeed(
        other.angular - inverse.Turn(cross(apart + side, normal * impulse)));
    withheld_ +=
        normal * (hit->share * std::min(closing, impulse * inverse_mass_));
    broad_phase_.Follow(state_, other, Bounds(), 0);
    if (Encounters(state_, index_, character_)
            .Add(obstacle.collider, normal, closing))
      impacts.push_back(
          {{0, surroundings.PartThatMeets(obstacle).collider, obstacle.collider,
            body_.center + DVec3(side), normal},
           impulse,
           closing});
  }

  State& state_;
  BroadPhase& broad_phase_;
  uint32_t index_;
  const Body& body_;
  CharacterState& character_;
  float inverse_mass_;
  const Pull& pull_;
  Vec3 up_;
  Vec3 wish_;
  Vec3 knockback_;
  Vec3 withheld_{0};
  // The speed that the ground has taken in this step.
  float spent_grip_ = 0;
};

}  // namespace

Vec3 FrameVelocity(const State& state, uint32_t body,
                   const CharacterState& character) {
  const uint32_t ground = GroundOf(state, character);
  if (ground == kNone) return ToFloat(character.momentum);
  const Collider& collider = state.colliders[ground];
  const Body& other = state.bodies[collider.body];
  return other.VelocityAt(state.bodies[body].center - other.center) +
         collider.SurfaceVelocity(other, *state.collider_definitions[ground]);
}

void Launch(State& state, uint32_t body, Vec3 velocity) {
  CharacterState& character = state.characters.at(body);
  WakeGroundOf(state, character);
  character.grounded = false;
  character.ground_body = {};
  character.ground_collider = {};
  character.ground_normal = {};
  character.ground_material = {};
  character.momentum = ToPublic(LimitSpeed(velocity));
  state.characters_unsettled = true;
}

void KnockBack(State& state, uint32_t body, Vec3 impulse) {
  CharacterState& character = state.characters.at(body);
  const Vec3 gain = LimitSpeed(impulse * InverseMassOfCharacter(state, body)) *
                    state.bodies[body].free_linear();
  const Vec3 up = PullOn(state, body).up;
  const float rise = dot(gain, up);
  character.knockback =
      ToPublic(LimitSpeed(ToFloat(character.knockback) + Across(gain, up)));
  if (rise > 0 || !character.grounded)
    Launch(state, body, FrameVelocity(state, body, character) + up * rise);
  state.characters_unsettled = true;
}

std::optional<Vec3> TakeShoves(State& state, BroadPhase& broad_phase,
                               uint32_t body, const Pull& pull,
                               const Surroundings& surroundings,
                               std::vector<SweepImpact>& impacts) {
  return Shoves(state, broad_phase, body, pull).Run(surroundings, impacts);
}

}  // namespace physd::internal
