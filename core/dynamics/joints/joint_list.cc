#include "core/dynamics/joints/joint_list.h"

#include <algorithm>
#include <compare>
#include <utility>

#include "core/base/sort.h"
#include "core/dynamics/joints/least_strain.h"
#include "core/state/colors.h"

namespace physd::internal {

namespace {

std::strong_ordering ComparePrograms(const Joint& a, const Joint& b) {
  return std::lexicographical_compare_three_way(
      a.parts.begin(), a.parts.end(), b.parts.begin(), b.parts.end(),
      [](const JointPart& x, const JointPart& y) { return x.code <=> y.code; });
}

std::strong_ordering CompareKinds(const Joint& a, const Joint& b) {
  return a.color != b.color ? a.color <=> b.color : ComparePrograms(a, b);
}

// It compares one joint of each kind, and kinds are few.
void RankPrograms(const State& state, std::vector<ListedJoint>& joints) {
  std::vector<ListedJoint> kinds;
  for (const ListedJoint& listed : joints) {
    if (listed.kind == kinds.size()) kinds.push_back(listed);
  }
  const auto precedes = [&](const ListedJoint& a, const ListedJoint& b) {
    return ComparePrograms(state.joints[a.joint], state.joints[b.joint]) < 0;
  };
  Sort(kinds, precedes);
  std::vector<uint32_t> ranks(kinds.size());
  for (size_t i = 1; i < kinds.size(); ++i) {
    ranks[kinds[i].kind] =
        ranks[kinds[i - 1].kind] + (precedes(kinds[i - 1], kinds[i]) ? 1 : 0);
  }
  for (ListedJoint& listed : joints) listed.program = ranks[listed.kind];
}

bool IsSolved(const State& state, const Joint& joint) {
  if (joint.body_a == kNone || state.settings.collision_only) return false;
  const Body& a = state.bodies[joint.body_a];
  const Body& b = state.bodies[joint.body_b];
  if (a.disabled || b.disabled) return false;
  return (a.dynamic() && a.awake()) || (b.dynamic() && b.awake());
}

void SortAwakeJoints(State& state) {
  std::vector<uint32_t>& joints = state.awake_joints;
  std::erase_if(joints, [&](uint32_t index) {
    Joint& joint = state.joints[index];
    joint.listed = IsSolved(state, joint);
    return !joint.listed;
  });
  // Within a kind, they follow their bodies' slots.
  const auto place = [&](uint32_t index) {
    return std::pair(state.bodies[state.joints[index].body_b].slot, index);
  };
  Sort(joints, [&](uint32_t a, uint32_t b) {
    const auto order = CompareKinds(state.joints[a], state.joints[b]);
    if (order != 0) return order < 0;
    return IsOverflow(state.joints[a].color) ? a < b : place(a) < place(b);
  });
  // A record that was freed and used again is listed twice.
  joints.erase(std::unique(joints.begin(), joints.end()), joints.end());
  state.joints_changed = false;
}

}  // namespace

void JointList::Update(State& state) {
  if (!state.joints_changed) return;
  colors = 0;
  planar = true;
  SortAwakeJoints(state);
  joints.clear();
  uint32_t kind = 0;
  for (const uint32_t index : state.awake_joints) {
    Joint& joint = state.joints[index];
    // Its bodies may have gained or lost other joints.
    joint.least_strain = LeastStrain(state, joint);
    if (!joints.empty() &&
        CompareKinds(state.joints[joints.back().joint], joint) != 0)
      ++kind;
    planar &= joint.planar;
    colors |= uint64_t{1} << joint.color;
    const uint32_t body =
        state.bodies[joint.body_b].dynamic() ? joint.body_b : joint.body_a;
    const uint32_t partner = joint.body_a + joint.body_b - body;
    joints.push_back({index, body, partner, kind, 0, joint.color,
                      static_cast<uint8_t>(joint.parts.size()),
                      state.bodies[partner].dynamic()});
  }
  RankPrograms(state, joints);
}

}  // namespace physd::internal
