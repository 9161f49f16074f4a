#include "core/mechanics/media/media.h"

#include <algorithm>

#include "core/base/radix_sort.h"
#include "core/base/sort.h"
#include "core/mechanics/media/fields.h"
#include "core/mechanics/media/water.h"
#include "core/state/waking.h"

namespace physd::internal {
namespace {

// Calls visit(contact, medium's body, other body).
template <typename Visit>
void ForEachPairWithMedium(const State& state, Visit visit) {
  if (state.components.medium_count == 0) return;
  for (const AwakeContact& awake : state.awake_overlaps) {
    const Contact& contact = state.contacts[awake.contact];
    if (state.colliders[contact.collider_a].medium)
      visit(contact, contact.body_a, contact.body_b);
    if (state.colliders[contact.collider_b].medium)
      visit(contact, contact.body_b, contact.body_a);
  }
}

void NoteSubmersion(State& state, uint32_t index, const Submersion& now) {
  auto& all = state.components.submersions;
  const auto known = all.find(index);
  if (now == (known == all.end() ? Submersion() : known->second)) return;
  if (now.water == ColliderId{}) {
    all.erase(index);
  } else {
    all[index] = now;
  }
  state.components.changed.submersions.push_back(state.bodies[index].id);
}

}  // namespace

void WakeInMedia(State& state) {
  std::vector<uint32_t> sleepers;
  ForEachPairWithMedium(
      state, [&](const Contact& contact, uint32_t medium, uint32_t other) {
        const Body& body = state.bodies[other];
        if (body.dynamic() && !body.awake() &&
            (contact.stale || state.bodies[medium].awake()))
          sleepers.push_back(other);
      });
  Sort(sleepers);
  for (const uint32_t index : sleepers) Wake(state, index);
}

// A body that was wet may have lost its water, or been taken out of it.
void Media::ListBodies(const State& state) {
  bodies_.clear();
  ForEachPairWithMedium(
      state, [&](const Contact& contact, uint32_t medium, uint32_t other) {
        const Body& body = state.bodies[other];
        if (body.awake() || (body.type == BodyType::kKinematic &&
                             (contact.stale || state.bodies[medium].awake())))
          bodies_.push_back(other);
      });
  for (const auto& [index, submersion] : state.components.submersions) {
    if (state.bodies[index].awake() ||
        state.bodies[index].type != BodyType::kDynamic)
      bodies_.push_back(index);
  }
  RadixSort(bodies_);
  bodies_.erase(std::unique(bodies_.begin(), bodies_.end()), bodies_.end());
}

Media::Effect Media::EffectOn(const State& state, uint32_t index) {
  const Body& body = state.bodies[index];
  if (body.type == BodyType::kStatic) return {};
  const Placement placement = PlacementForLoads(state.tuning, body);
  Effect effect = {.pushes = body.dynamic() && body.inverse_mass > 0};
  const FieldEffect fields = AddFields(state, index, placement, effect.load);
  const float weight = state.body_details[index].properties->gravity_scale;
  if (effect.pushes)
    effect.load.force += fields.acceleration * (weight / body.inverse_mass);
  const WaterEffect water =
      AddWater(state, index, placement,
               (state.tuning.gravity + fields.acceleration) * weight,
               effect.pushes ? &effect.load : nullptr);
  effect.submersion = {FiniteOrZero(water.submersion.share),
                       FiniteOrZero(water.submersion.depth),
                       water.submersion.water};
  effect.drifts = (fields.windy || water.flow != Vec3(0)) && body.colors == 0 &&
                  !state.components.vehicles.contains(index);
  return effect;
}

void Media::Run(State& state, WorkerGroup& workers,
                std::vector<LoadConstraint>& loads) {
  ListBodies(state);
  effects_.resize(bodies_.size());
  workers.ForEach(bodies_.size(), 16,
                  [&](size_t begin, size_t end, int /*worker*/) {
                    for (size_t i = begin; i < end; ++i)
                      effects_[i] = EffectOn(state, bodies_[i]);
                  });
  for (size_t i = 0; i < bodies_.size(); ++i) {
    NoteSubmersion(state, bodies_[i], effects_[i].submersion);
    if (effects_[i].pushes) loads.emplace_back(bodies_[i], effects_[i].load);
    if (effects_[i].drifts) state.bodies[bodies_[i]].still_seconds = 0;
  }
}

}  // namespace physd::internal
