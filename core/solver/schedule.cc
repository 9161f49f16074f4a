#include "core/solver/schedule.h"

#include <algorithm>
#include <tuple>

#include "core/state/colors.h"

namespace physd::internal {

namespace {

// Takes the items of `color` off the front of `rest`.
template <typename Listed>
std::span<Listed> TakeFront(std::span<Listed>& rest, int color) {
  const std::span<Listed> front(
      rest.begin(),
      std::ranges::partition_point(
          rest, [&](const Listed& listed) { return listed.color == color; }));
  rest = rest.subspan(front.size());
  return front;
}

}  // namespace

void Schedule::BatchJoints(std::span<const ListedJoint> joints,
                           const JointKernels& kernels) {
  while (!joints.empty()) {
    const ListedJoint& first = joints[0];
    size_t count =
        IsOverflow(first.color) ? 1 : std::min(kernels.lanes, joints.size());
    while (joints[count - 1].kind != first.kind) --count;
    joint_batches_.push_back({joints.first(count), joint_lines_});
    joint_lines_ += kernels.block_lines + first.part_count * kernels.part_lines;
    joints = joints.subspan(count);
  }
}

void Schedule::BatchManifolds(std::span<ListedManifold> manifolds, int color,
                              size_t lanes) {
  if (IsOverflow(color)) {
    lanes = 1;
    std::ranges::sort(manifolds, {}, [](const ListedManifold& listed) {
      return std::tuple(listed.manifold->contact, listed.manifold);
    });
  }
  while (!manifolds.empty()) {
    const size_t count = std::min(lanes, manifolds.size());
    contact_batches_.push_back(
        {manifolds.first(count), color >= kFirstGroundColor});
    manifolds = manifolds.subspan(count);
  }
}

void Schedule::Build(const Group& group, size_t contact_lanes,
                     const JointKernels& joint_kernels) {
  stages_.clear();
  contact_batches_.clear();
  joint_batches_.clear();
  joint_lines_ = 0;
  std::span<ListedManifold> manifolds = group.manifolds;
  std::span<const ListedJoint> joints = group.joints;
  while (!manifolds.empty() || !joints.empty()) {
    const int color =
        std::min<int>(manifolds.empty() ? kColorCount : manifolds[0].color,
                      joints.empty() ? kColorCount : joints[0].color);
    const size_t first_joint = joint_batches_.size();
    const size_t first_contact = contact_batches_.size();
    BatchJoints(TakeFront(joints, color), joint_kernels);
    BatchManifolds(TakeFront(manifolds, color), color, contact_lanes);
    stages_.push_back({first_joint, joint_batches_.size() - first_joint,
                       first_contact, contact_batches_.size() - first_contact,
                       IsOverflow(color)});
  }
}

}  // namespace physd::internal
