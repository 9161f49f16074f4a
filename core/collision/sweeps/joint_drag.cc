#include "core/collision/sweeps/joint_drag.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/base/tolerances.h"
#include "core/collision/sweeps/sweep.h"

namespace physd::internal {

namespace {

bool PinsOrigins(const Joint& joint) {
  return std::ranges::any_of(joint.parts, [](const JointPart& part) {
    return part.code.kind == PartKind::kLock && part.code.linear() &&
           part.rigid > 0;
  });
}

// `leader` is the body that the guard held.
bool MayBeDragged(const Body& body, const Body& leader) {
  return body.dynamic() && body.awake() &&
         body.inverse_mass * kMostDraggedMassRatio > leader.inverse_mass;
}

}  // namespace

std::vector<uint32_t> DragJoined(State& state, BroadPhase& broad_phase,
                                 Paths& paths, std::vector<Setback> held) {
  absl::flat_hash_set<uint32_t> seen;
  std::vector<uint32_t> leaders;
  for (const Setback& setback : held) {
    seen.insert(setback.body);
    leaders.push_back(setback.body);
  }
  std::vector<uint32_t> dragged;
  for (size_t i = 0; i < held.size(); ++i) {
    const auto [from, shift] = held[i];
    for (const uint32_t index : state.body_details[from].joints) {
      const Joint& joint = state.joints[index];
      const uint32_t next = joint.body_a + joint.body_b - from;
      const float share = 1 - kDraggedGapShare * joint.size / length(shift);
      if (!(share > 0) || !PinsOrigins(joint) ||
          !MayBeDragged(state.bodies[next], state.bodies[leaders[i]]) ||
          !seen.insert(next).second)
        continue;
      const Vec3 drag = shift * share * state.bodies[next].free_linear();
      Path path = paths.Of(state, next);
      path.back().travel += drag;
      if (!Redirect(state, broad_phase, paths, next, std::move(path))) continue;
      held.push_back({next, drag});
      leaders.push_back(leaders[i]);
      dragged.push_back(next);
    }
  }
  return dragged;
}

}  // namespace physd::internal
