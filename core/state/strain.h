// Finds the contacts that the iterative solver cannot keep rigid.
//
// To that solver a constraint is a spring whose stiffness follows the lighter
// body's mass m. Under a load F it gives by F / (m w^2), where w is in
// proportion to the substep rate. That is its sag, and its strain is the sag as
// a share of the smaller body's size. The solver records each sag as it would
// be with no extra effort, and the next step's plan rests on those records.
// Loads that are yet to come are foreseen from masses and speeds.
#ifndef PHYSD_CORE_STATE_STRAIN_H_
#define PHYSD_CORE_STATE_STRAIN_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/arena.h"
#include "core/base/tolerances.h"
#include "core/state/state.h"

namespace physd::internal {

// A constraint whose strain is over the least tolerance, or might buckle a
// stack.
struct Strain {
  enum Kind : uint8_t {
    kContact,
    kJoint,
    // These are foreseen, and fall in proportion to the substep: a gyroscopic
    // body that spins far in one, a hit on a jointed body, and a hit by a heavy
    // body.
    kSpin,
    kJerk,
    kCrush,
    // A joint that substeps would not help: see least_strain.h.
    kDirectJoint,
  };

  Kind kind;
  uint32_t body_a;
  // It is dynamic.
  uint32_t body_b;
  float strain;
  // How many of its bodies' weights the load amounts to, or zero with no
  // gravity.
  float weights = 0;
};

// A heavy body presses a light one, or is about to, and that may have no room
// to yield.
struct HeavyHit {
  uint32_t heavy;
  uint32_t light;
  // From the heavy one to the light one.
  Packed3 direction;
  // The heavy one's, along that direction.
  float speed = 0;
  float gap = 0;
  // If it has no room, the light one's strain for each unit of speed.
  float strain_per_speed = 0;
  // The strain that the heavy one's weight already causes, if that matters.
  float standing_strain = 0;
};

// A manifold that is about to be struck: see shared_hits.h.
struct NewHit {
  const Manifold* manifold;
  // It is dynamic.
  uint32_t body;
  // From the start of the step.
  float seconds;
  float speed;
  // Whether it is a hard one on a face or an edge, and its bodies hardly spin.
  bool flat;
};

struct Strains {
  void Add(const Strain& strain) { known.Add(strain, *arena); }

  Arena* arena = nullptr;
  ArenaList<Strain> known;
  std::vector<HeavyHit> heavy_hits;
  std::vector<NewHit> new_hits;
};

inline bool AreUneven(const Body& a, const Body& b) {
  const auto [least, most] = std::minmax(a.inverse_mass, b.inverse_mass);
  return least > 0 && most > kUnevenMassRatio * least;
}

// By Greenhill's formula, a column of n bodies buckles when n^2 times the
// strain at its foot reaches 2. This is the strain of a short stack that is as
// bad.
inline float WithBuckling(float strain, float height) {
  return strain * std::max(1.0F, Square(height / kBucklingHeight));
}

// Whether this is one of the occasional steps that measure the strains in calm
// heaps too. In the other steps, only a heap's severe strains are noted.
inline bool IsSurveyStep(const State& state) {
  constexpr uint64_t kStepsBetweenSurveys = 16;
  return state.tick % kStepsBetweenSurveys == 0;
}

inline bool IsLeftAlone(const State& state, const Body& body) {
  return body.in_calm_heap && !IsSurveyStep(state);
}

// The least strain of a hit on the body that anything would be done about.
inline float HarmfulHit(const State& state, const Body& body) {
  return IsLeftAlone(state, body) ? kHeapHitTolerance : kHitTolerance;
}

void NoteSag(const State& state, const Contact& contact,
             const Manifold& manifold, Strains& strains);
void NoteHits(const State& state, const Contact& contact,
              const Manifold& manifold, Strains& strains);
void NoteNewHit(const State& state, const Contact& contact,
                const Manifold& manifold, Strains& strains);

// Most manifolds leave at these tests.
inline void NoteStrains(const State& state, const Contact& contact,
                        const Manifold& manifold, bool jointed,
                        Strains& strains) {
  const Tuning& tuning = state.tuning;
  const float sag = manifold.sag < 0 ? tuning.sag_per_weight : manifold.sag;
  if (sag > std::min(2 * kStrainTolerance * contact.size,
                     kBucklingHeight * tuning.sag_per_weight) &&
      !IsLeftAlone(state, state.bodies[contact.body_b]))
    NoteSag(state, contact, manifold, strains);
  if (jointed || (manifold.flags & (Manifold::kUneven | Manifold::kGyroscopic)))
    NoteHits(state, contact, manifold, strains);
  const Body& b = state.bodies[contact.body_b];
  const Body& a = state.bodies[contact.body_a];
  // Each of a body's constraints has a colour, so with one no hit is shared.
  const uint64_t colors = a.colors | b.colors;
  if (b.in_calm_heap || (colors & (colors - 1)) == 0) return;
  const Vec3 velocity = b.linear - a.linear;
  if (dot(velocity, velocity) > Square(kSharedHitSpeed * tuning.length_unit))
    NoteNewHit(state, contact, manifold, strains);
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_STRAIN_H_
