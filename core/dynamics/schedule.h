#ifndef PHYSD_CORE_DYNAMICS_SCHEDULE_H_
#define PHYSD_CORE_DYNAMICS_SCHEDULE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/paged_lines.h"
#include "core/dynamics/kernels.h"

namespace physd::internal {

// Cuts each colour's constraints into the blocks that the kernels solve.
class Schedule {
 public:
  // One colour's batches, which may run at the same time unless `serial`.
  struct Stage {
    size_t first_joint_batch;
    size_t joint_batches;
    size_t first_contact_batch;
    size_t contact_batches;
    bool serial;
    // Whether its blocks, which hold one constraint each, are stored one lane
    // wide. At full width a heap of bodies would take kilobytes for each pair.
    bool narrow;
  };

  void Build(std::span<ListedManifold> manifolds,
             std::span<const ListedJoint> joints, size_t contact_lanes,
             const JointKernels& joint_kernels);
  // Gives each batch of manifolds its block. That takes `lines` at full width.
  void PlaceContacts(size_t lines, const ContactKernels& kernels,
                     PagedLines& storage);

  // Makes one serial stage of neighbours that have fewer than `few` batches
  // each, where that keeps their order.
  void JoinStages(size_t few);

  const std::vector<Stage>& stages() const { return stages_; }
  std::span<const ContactBatch> contact_batches() const {
    return contact_batches_;
  }
  std::span<const JointBatch> joint_batches() const { return joint_batches_; }
  size_t joint_lines() const { return joint_lines_; }

 private:
  void BatchJoints(std::span<const ListedJoint> joints, bool narrow,
                   const JointKernels& kernels);
  void BatchManifolds(std::span<ListedManifold> manifolds, int color,
                      size_t lanes);

  std::vector<Stage> stages_;
  std::vector<ContactBatch> contact_batches_;
  std::vector<JointBatch> joint_batches_;
  size_t joint_lines_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_SCHEDULE_H_
