#include "core/dynamics/schedule.h"

#include <algorithm>
#include <tuple>

#include "core/base/sort.h"
#include "core/state/colors.h"

namespace physd::internal {

namespace {

// A few blocks are solved faster at full width, and take little room.
constexpr size_t kMostWideSerialBlocks = 128;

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

void Schedule::BatchJoints(std::span<const ListedJoint> joints, bool narrow,
                           const JointKernels& kernels) {
  while (!joints.empty()) {
    const ListedJoint& first = joints[0];
    size_t count =
        IsOverflow(first.color) ? 1 : std::min(kernels.lanes, joints.size());
    while (joints[count - 1].kind != first.kind) --count;
    joint_batches_.push_back({joints.first(count), joint_lines_});
    const size_t lines = kernels.LinesFor(first);
    joint_lines_ += narrow ? NarrowLines(lines, kernels.lanes) : lines;
    joints = joints.subspan(count);
  }
}

void Schedule::BatchManifolds(std::span<ListedManifold> manifolds, int color,
                              size_t lanes) {
  if (IsOverflow(color)) {
    lanes = 1;
    contact_batches_.reserve(contact_batches_.size() + manifolds.size());
    Sort(manifolds, {}, [](const ListedManifold& listed) {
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

void Schedule::Build(std::span<ListedManifold> manifolds,
                     std::span<const ListedJoint> joints, size_t contact_lanes,

                     const JointKernels& joint_kernels) {
  stages_.clear();
  contact_batches_.clear();
  joint_batches_.clear();
  joint_lines_ = 0;
  while (!manifolds.empty() || !joints.empty()) {
    const int color =
        std::min<int>(manifolds.empty() ? kColorCount : manifolds[0].color,
                      joints.empty() ? kColorCount : joints[0].color);
    const auto own_joints = TakeFront(joints, color);
    const auto own_manifolds = TakeFront(manifolds, color);
    Stage stage = {.first_joint_batch = joint_batches_.size(),
                   .first_contact_batch = contact_batches_.size(),

                   .serial = IsOverflow(color)};
    stage.narrow = stage.serial && own_joints.size() + own_manifolds.size() >
                                       kMostWideSerialBlocks;
    BatchJoints(own_joints, stage.narrow, joint_kernels);
    BatchManifolds(own_manifolds, color, contact_lanes);
    stage.joint_batches = joint_batches_.size() - stage.first_joint_batch;
    stage.contact_batches = contact_batches_.size() - stage.first_contact_batch;
    stages_.push_back(stage);
  }
}

void Schedule::PlaceContacts(size_t lines, const ContactKernels& kernels,
                             PagedLines& storage) {
  for (const Stage& stage : stages_) {
    const size_t stored =
        stage.narrow ? NarrowLines(lines, kernels.lanes) : lines;
    for (size_t i = 0; i < stage.contact_batches; ++i)
      contact_batches_[stage.first_contact_batch + i].block =
          storage.Take(stored, kernels.rare_lines);
  }
}

void Schedule::JoinStages(size_t few) {
  const auto is_lone = [&](const Stage& stage) {
    return !stage.narrow &&
           (stage.serial || stage.joint_batches + stage.contact_batches < few);
  };
  size_t kept = 0;
  for (const Stage& stage : stages_) {
    Stage& last = stages_[kept > 0 ? kept - 1 : 0];
    // A stage runs its joints first.
    if (kept > 0 && is_lone(last) && is_lone(stage) &&
        (stage.joint_batches == 0 || last.contact_batches == 0)) {
      last.joint_batches += stage.joint_batches;
      last.contact_batches += stage.contact_batches;
      last.serial = true;
    } else {
      stages_[kept++] = stage;
    }
  }
  stages_.resize(kept);
}

}  // namespace physd::internal
