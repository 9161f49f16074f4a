#include "core/dynamics/effort/load_paths.h"

#include <algorithm>
#include <cmath>

namespace physd::internal {

namespace {

// A heap that is deeper than this yields to a hit by itself. A weight is spread
// over this many bodies.
constexpr size_t kMostVisits = 48;
// A contact passes a push on if their directions have this cosine.
constexpr float kPassingCosine = 0.5F;

}  // namespace

void LoadPathSearch::MarkBacked(uint32_t visit) {
  for (; !visits_[visit].backed; visit = visits_[visit].parent)
    visits_[visit].backed = true;
}

void LoadPathSearch::Follow(uint32_t visit, const Contact& contact) {
  const Visit from = visits_[visit];
  const bool from_a = contact.body_a == from.body;
  const uint32_t index = from_a ? contact.body_b : contact.body_a;
  const Body& other = state_->bodies[index];
  for (const Manifold& manifold : contact.manifolds) {
    const Vec3 normal = from_a ? Vec3(manifold.normal) : -Vec3(manifold.normal);
    if (dot(normal, from.direction) < kPassingCosine || manifold.IsGhost())
      continue;
    const float gap = from.gap + std::max(0.0F, manifold.LeastSeparation());
    const float closing = hit_->speed - dot(other.linear, normal);
    const bool passes =
        hit_->standing_strain > 0
            ? manifold.touching
            : closing * hit_->strain_per_speed > kHitTolerance &&
                  closing * state_->tuning.step_seconds > gap;
    if (!passes) continue;
    if (!other.dynamic()) return MarkBacked(visit);
    const auto seen = std::ranges::find(visits_, index, &Visit::body);
    if (seen != visits_.end()) {
      if (seen->backed) MarkBacked(visit);
      return;
    }
    visits_.push_back({index, visit, normal, gap});
    return;
  }
}

void LoadPathSearch::Run(const State& state, const HeavyHit& hit,
                         std::vector<Strain>& strains) {
  state_ = &state;
  hit_ = &hit;
  visits_.assign({{hit.heavy, 0, hit.direction, 0},
                  {hit.light, 0, hit.direction, hit.gap}});
  const float heavy = state.bodies[hit.heavy].inverse_mass;
  for (uint32_t visit = 1; visit < std::min(visits_.size(), kMostVisits);
       ++visit) {
    const Body& body = state.bodies[visits_[visit].body];
    if ((body.jointed && body.inverse_mass > kCrushingMassRatio * heavy) ||
        body.inverse_mass <= heavy)
      MarkBacked(visit);
    if (body.inverse_mass <= heavy) continue;
    for (const uint32_t collider : body.colliders) {
      for (const uint32_t contact : state.colliders[collider].contacts)
        Follow(visit, state.contacts[contact]);
    }
  }
  // Sag falls with the square of the substeps, and a hit's strain with the
  // substeps.
  const float strain =
      std::max(hit.speed * hit.strain_per_speed,
               std::sqrt(hit.standing_strain * kHeapHitTolerance));
  for (const Visit& visit : visits_) {
    if (visit.backed || hit.standing_strain > 0)
      strains.push_back({Strain::kCrush, visit.body, visit.body, strain});
  }
}

}  // namespace physd::internal
