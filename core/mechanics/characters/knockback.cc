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

class Shoves {
 public:
  Shoves(State& state, uint32_t body)
      : state_(state),
        index_(body),
        body_(state.bodies[body]),
        character_(state.characters.at(body)),
        inverse_mass_(InverseMassOfCharacter(state, body)),
        up_(state.tuning.Up()),
        wish_(Across(ToFloat(character_.input.velocity), up_) *
              body_.free_linear()),
        knockback_(ToFloat(character_.knockback)) {}

  bool Run(BroadPhase& broad_phase, const Surroundings& surroundings,
           std::vector<SweepImpact>& impacts) {
    if (knockback_ != Vec3(0)) WearOff();
    const Vec3 worn = knockback_;
    for (const Obstacle& obstacle : surroundings.obstacles()) {
      const Body& other = *obstacle.body;
      if (inverse_mass_ == 0 || !other.dynamic() || !other.awake() ||
          other.id == character_.ground_body)
        continue;
      TakeLastPush(obstacle);
      Foresee(broad_phase, surroundings, obstacle, impacts);
    }
    character_.knockback =
        ToPublic(LimitSpeed(knockback_ * body_.free_linear()));
    return knockback_ != worn;
  }

 private:
  void WearOff() {
    const float speed = length(knockback_);
    const float of_water =
        character_.swimming
            ? state_.tuning.step_seconds *
                  (kSwimmingDrag * speed + state_.tuning.length_unit)
            : 0;
    const float loss = GroundGrip(state_, index_, character_) + of_water;
    knockback_ = speed > loss ? knockback_ * (1 - loss / speed) : Vec3(0);
  }

  // What the solver did to the body in the last step would have been shared by
  // both, but for what the feet hold. That is a light body's bounce, or a push
  // from rest. A body that is squeezed can give any impulse, so the gain is
  // limited.
  void TakeLastPush(const Obstacle& obstacle) {
    const Body& other = *obstacle.body;
    for (const uint32_t own : body_.colliders) {
      const Contact* contact = FindContact(state_, own, obstacle.collider);
      if (contact == nullptr || !contact->touching ||
          other.last_step != state_.tick)
        continue;
      for (const Manifold& manifold : contact->manifolds) {
        const Vec3 away = Across(-(manifold.turn * manifold.normal), up_);
        if (dot(wish_, away) < 0 || other.inverse_mass == 0) continue;
        const float excess =
            manifold.total_impulse * length(away) -
            GroundGrip(state_, index_, character_) / inverse_mass_;
        const float most = 2 * manifold.approach_speed +
                           kCharacterGrip * state_.tuning.length_unit *
                               state_.tuning.step_seconds;
        if (excess > 0)
          knockback_ += NormalizeOr(away, Vec3(0)) *
                        std::min(most, excess / (1 / inverse_mass_ +
                                                 1 / other.inverse_mass));
      }
    }
  }

  // A hit with no bounce. The character's own walk towards the body is no part
  // of it, since it stops by itself.
  void Foresee(BroadPhase& broad_phase, const Surroundings& surroundings,
               const Obstacle& obstacle, std::vector<SweepImpact>& impacts) {
    Body& other = state_.bodies[state_.colliders[obstacle.collider].body];
    if (kShovingMassShare * other.inverse_mass > inverse_mass_) return;
    const Vec3 apart = body_.center - other.center;
    const Vec3 coming = other.VelocityAt(apart) -
                        FrameVelocity(state_, index_, character_) - knockback_;
    if (!(length(coming) > state_.tuning.restitution_threshold)) return;
    const auto hit = surroundings.SweepAgainst(
        {&obstacle, 1}, Vec3(0), (wish_ - coming) * state_.tuning.step_seconds);
    if (!hit || std::abs(dot(hit->normal, up_)) > kGentleCosine) return;
    const Vec3 normal = normalize(Across(hit->normal, up_));
    const float closing =
        dot(coming, normal) - std::max(0.0F, dot(wish_, normal));
    if (!(closing > 0)) return;
    const Vec3 side = normal * -surroundings.Extent(-normal);
    const InverseMass inverse = InverseMass::Of(other);
    const float impulse =
        closing / (inverse_mass_ + inverse.At(apart + side, normal));
    knockback_ += normal * (impulse * inverse_mass_);
    other.linear = LimitSpeed(other.linear - inverse.linear * normal * impulse);
    other.angular = LimitSpeed(
        other.angular - inverse.Turn(cross(apart + side, normal * impulse)));
    broad_phase.Follow(state_, other, Bounds(), 0);
    if (Encounters(state_, index_, character_)
            .Add(obstacle.collider, normal, closing))
      impacts.push_back(
          {{0, surroundings.PartThatMeets(obstacle).collider, obstacle.collider,
            body_.center + DVec3(side), normal},
           impulse,
           closing});
  }

  State& state_;
  uint32_t index_;
  const Body& body_;
  CharacterState& character_;
  float inverse_mass_;
  Vec3 up_;
  Vec3 wish_;
  Vec3 knockback_;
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

float GroundGrip(const State& state, uint32_t body,
                 const CharacterState& character) {
  const uint32_t ground = GroundOf(state, character);
  if (ground == kNone) return 0;
  const float weight =
      std::abs(state.body_details[body].properties->gravity_scale);
  return Material::Of(*state.collider_definitions[ground],
                      character.ground_material)
             .friction *
         weight * length(state.tuning.gravity) * state.tuning.step_seconds;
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
  const Vec3 up = state.tuning.Up();
  const float rise = dot(gain, up);
  character.knockback =
      ToPublic(LimitSpeed(ToFloat(character.knockback) + Across(gain, up)));
  if (rise > 0 || !character.grounded)
    Launch(state, body, FrameVelocity(state, body, character) + up * rise);
  state.characters_unsettled = true;
}

bool TakeShoves(State& state, BroadPhase& broad_phase, uint32_t body,
                const Surroundings& surroundings,
                std::vector<SweepImpact>& impacts) {
  return Shoves(state, body).Run(broad_phase, surroundings, impacts);
}

}  // namespace physd::internal
