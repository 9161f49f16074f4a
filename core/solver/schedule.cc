#include "core/solver/schedule.h"

#include <algorithm>
#include <bit>
#include <compare>
#include <tuple>

namespace physd::internal {

namespace {

std::strong_ordering CompareKinds(const Joint& a, const Joint& b) {
  if (a.color != b.color) return a.color <=> b.color;
  return std::lexicographical_compare_three_way(
      a.parts.begin(), a.parts.end(), b.parts.begin(), b.parts.end(),
      [](const JointPart& x, const JointPart& y) { return x.code <=> y.code; });
}

bool IsSolved(const State& state, const Joint& joint) {
  if (joint.body_a == kNone || state.settings.collision_only) return false;
  const Body& a = state.bodies[joint.body_a];
  const Body& b = state.bodies[joint.body_b];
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
  std::ranges::sort(joints, [&](uint32_t a, uint32_t b) {
    const auto order = CompareKinds(state.joints[a], state.joints[b]);
    if (order != 0) return order < 0;
    return IsOverflow(state.joints[a].color) ? a < b : place(a) < place(b);
  });
  // A record that was freed and used again is listed twice.
  joints.erase(std::unique(joints.begin(), joints.end()), joints.end());
  state.joints_changed = false;
}

}  // namespace

void Schedule::BatchJoints(const State& state, const JointKernels& kernels) {
  joint_batches_.clear();
  joint_batches_of_color_ = {};
  joint_colors_ = 0;
  joint_lines_ = 0;
  joint_lanes_ = kernels.lanes;
  for (std::span<const uint32_t> rest = state.awake_joints; !rest.empty();) {
    const Joint& first = state.joints[rest[0]];
    const size_t room =
        IsOverflow(first.color) ? 1 : std::min(kernels.lanes, rest.size());
    size_t count = 1;
    while (count < room && CompareKinds(first, state.joints[rest[count]]) == 0)
      ++count;
    joint_batches_.push_back({rest.first(count), joint_lines_});
    joint_lines_ +=
        kernels.block_lines + first.parts.size() * kernels.part_lines;
    ++joint_batches_of_color_[first.color];
    joint_colors_ |= uint64_t{1} << first.color;
    rest = rest.subspan(count);
  }
}

void Schedule::BatchManifolds(PerWorker<ManifoldBins>& bins, int color,
                              size_t lanes) {
  const size_t first = manifolds_.size();
  bins.ForEach([&](ManifoldBins& of_worker) {
    for (std::vector<Manifold*>& list : of_worker.lists[color]) {
      manifolds_.insert(manifolds_.end(), list.begin(), list.end());
      list.clear();
    }
  });
  std::span<Manifold*> rest = std::span(manifolds_).subspan(first);
  if (IsOverflow(color)) {
    lanes = 1;
    std::ranges::sort(rest, {}, [](const Manifold* manifold) {
      return std::tuple(manifold->contact, manifold);
    });
  }
  while (!rest.empty()) {
    const size_t count = std::min(lanes, rest.size());
    contact_batches_.push_back({rest.first(count), color >= kFirstGroundColor});
    rest = rest.subspan(count);
  }
}

void Schedule::Build(State& state, PerWorker<ManifoldBins>& bins,
                     size_t contact_lanes, const JointKernels& joint_kernels) {
  if (state.joints_changed || joint_lanes_ != joint_kernels.lanes) {
    SortAwakeJoints(state);
    BatchJoints(state, joint_kernels);
  }
  uint64_t colors = joint_colors_;
  size_t manifold_count = 0;
  features_ = 0;
  bins.ForEach([&](ManifoldBins& of_worker) {
    colors |= std::exchange(of_worker.colors, 0);
    features_ |= std::exchange(of_worker.features, 0);
    manifold_count += std::exchange(of_worker.count, 0);
  });
  stages_.clear();
  contact_batches_.clear();
  manifolds_.clear();
  // The batches point into it.
  if (manifolds_.capacity() < manifold_count)
    manifolds_.reserve(manifold_count * 3 / 2);
  for (size_t first_joint = 0; colors != 0; colors &= colors - 1) {
    const int color = std::countr_zero(colors);
    const size_t first_contact = contact_batches_.size();
    BatchManifolds(bins, color, contact_lanes);
    stages_.push_back({first_joint, joint_batches_of_color_[color],
                       first_contact, contact_batches_.size() - first_contact,
                       IsOverflow(color)});
    first_joint += joint_batches_of_color_[color];
  }
}

}  // namespace physd::internal
