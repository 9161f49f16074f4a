#include "core/state/strain.h"

#include <bit>
#include <cmath>

namespace physd::internal {

namespace {

// A body with more constraints than this lies among others, where only a hit by
// a far heavier one shows.
constexpr int kMostLoneConstraints = 3;

// Bodies that tumble over each other are no stack, and their loads do not last.
bool IsRestingPair(const State& state, const Contact& contact) {
  const Tuning& tuning = state.tuning;
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  const float speed = length(b.linear - a.VelocityAt(b.center - a.center)) +
                      length(b.angular - a.angular) * contact.reach;
  return speed < 2 * length(tuning.gravity) * tuning.step_seconds +
                     kRestingSpeed * tuning.length_unit;
}

// Of the thinner body, along the normal.
float ThicknessAt(const State& state, const Contact& contact,
                  const Manifold& manifold) {
  float half = std::abs(dot(manifold.arm_b, manifold.normal));
  if (state.bodies[contact.body_a].dynamic())
    half = std::min(half, std::abs(dot(manifold.arm_a, manifold.normal)));
  return 2 * std::max(half, contact.size);
}

// A hit throws the body that it meets for a substep, before the joints act.
void NoteStruckJoints(const State& state, const Contact& contact,
                      const Manifold& manifold, Vec3 normal, Strains& strains) {
  const Tuning& tuning = state.tuning;
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  const float closing =
      dot(a.VelocityAt(manifold.arm_a) - b.VelocityAt(manifold.arm_b), normal);
  const float gap = kStruckGapShare * closing * tuning.substep_seconds;
  if (gap < 2 * kHitTolerance * contact.size ||
      closing * tuning.step_seconds < manifold.LeastSeparation())
    return;
  const auto note = [&](uint32_t index, const Body& body, const Body& other) {
    if (!body.jointed || body.inverse_mass == 0) return;
    const float share =
        body.inverse_mass / (body.inverse_mass + other.inverse_mass);
    const float strain = share * gap / (2 * body.extent);
    if (strain > HarmfulHit(state, body))
      strains.Add({Strain::kJerk, index, index, strain});
  };
  note(contact.body_a, a, b);
  note(contact.body_b, b, a);
}

// A body of r times the mass, stopped by a spring that is tuned to the lighter
// one, takes about sqrt(r) substeps. Equal masses take one, and do not sink.
void NoteHeavyBody(const State& state, const Contact& contact,
                   const Manifold& manifold, Vec3 normal, Strains& strains) {
  const Tuning& tuning = state.tuning;
  const bool a_is_heavy = state.bodies[contact.body_a].inverse_mass <
                          state.bodies[contact.body_b].inverse_mass;
  HeavyHit hit = {a_is_heavy ? contact.body_a : contact.body_b,
                  a_is_heavy ? contact.body_b : contact.body_a,
                  a_is_heavy ? normal : -normal};
  const Body& heavy = state.bodies[hit.heavy];
  const Body& light = state.bodies[hit.light];
  const Vec3 velocity =
      heavy.VelocityAt(a_is_heavy ? manifold.arm_a : manifold.arm_b) +
      heavy.acceleration * tuning.step_seconds;
  hit.speed = dot(velocity, hit.direction);
  const float ratio = light.inverse_mass / heavy.inverse_mass;
  if (ratio < kCrushingMassRatio &&
      std::popcount(light.colors) > kMostLoneConstraints)
    return;
  const float sink_per_speed = tuning.substep_seconds * (std::sqrt(ratio) - 1);
  const float sag = ratio > kCrushingMassRatio ? manifold.sag : 0;
  const float harmful = HarmfulHit(state, light);
  if (!(std::max(hit.speed * sink_per_speed, sag) > 2 * harmful * contact.size))
    return;
  const float thickness = ThicknessAt(state, contact, manifold);
  hit.strain_per_speed = sink_per_speed / thickness;
  hit.gap = std::max(0.0F, manifold.LeastSeparation());
  if (sag > harmful * thickness) hit.standing_strain = sag / thickness;
  if (hit.standing_strain > 0 || (hit.speed * hit.strain_per_speed > harmful &&
                                  hit.speed * tuning.step_seconds > hit.gap))
    strains.heavy_hits.push_back(hit);
}

}  // namespace

// A manifold that has not been solved is taken to carry one body.
void NoteSag(const State& state, const Contact& contact,
             const Manifold& manifold, Strains& strains) {
  const Tuning& tuning = state.tuning;
  if (!tuning.rigid_contacts) return;
  float sag = manifold.sag;
  const bool on_ground = !state.bodies[contact.body_a].dynamic();
  if (sag < 0) {
    if (manifold.LeastSeparation() > tuning.near_gap) return;
    sag = tuning.sag_per_weight * std::abs(dot(manifold.normal, tuning.Up())) /
          (on_ground ? 8 : 1);
  }
  const float strain = (on_ground ? kGroundStrainShare : 1) * sag /
                       ThicknessAt(state, contact, manifold);
  const float weights =
      tuning.sag_per_weight > 0 ? sag / tuning.sag_per_weight : 0;
  if (WithBuckling(strain, weights) > kStrainTolerance &&
      IsRestingPair(state, contact))
    strains.Add(
        {Strain::kContact, contact.body_a, contact.body_b, strain, weights});
}

// The solver looks one substep ahead. So it may start on a hit that falls just
// after the step, and the manifold then touches with a gap and some speed left.
void NoteNewHit(const State& state, const Contact& contact,
                const Manifold& manifold, Strains& strains) {
  const Tuning& tuning = state.tuning;
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  const float speed =
      dot(a.VelocityAt(manifold.arm_a) - b.VelocityAt(manifold.arm_b),
          manifold.normal);
  if (!(speed > kSharedHitSpeed * tuning.length_unit)) return;
  const float gap = std::max(0.0F, manifold.LeastSeparation());
  const float horizon = tuning.step_seconds + tuning.substep_seconds;
  const float gain =
      std::max(0.0F, -dot(b.acceleration, manifold.normal)) * horizon;
  const bool has_landed =
      manifold.touching && 2 * gap < speed * tuning.substep_seconds;
  if (!(gap < (speed + gain) * horizon) || has_landed || !tuning.rigid_contacts)
    return;
  const bool flat =
      manifold.point_count > 1 && speed > kFlatHitSpeed * tuning.length_unit &&
      length(b.angular - a.angular) * b.extent < kFlatHitSpinShare * speed;
  strains.new_hits.push_back(
      {&manifold, contact.body_b, gap / speed, speed, flat});
}

void NoteHits(const State& state, const Contact& contact,
              const Manifold& manifold, Strains& strains) {
  const Vec3 normal = manifold.normal;
  if (state.bodies[contact.body_a].jointed ||
      state.bodies[contact.body_b].jointed)
    NoteStruckJoints(state, contact, manifold, normal, strains);
  for (const uint32_t index : {contact.body_a, contact.body_b}) {
    const Body& body = state.bodies[index];
    if (!body.gyroscopic || !manifold.touching) continue;
    const float excess = length(body.angular) * state.tuning.substep_seconds /
                         kMostGyroscopicTurn;
    if (excess > 1)
      strains.Add({Strain::kSpin, index, index, excess * kHitTolerance});
  }
  if ((manifold.flags & Manifold::kUneven) && state.tuning.rigid_contacts)
    NoteHeavyBody(state, contact, manifold, normal, strains);
}

}  // namespace physd::internal
