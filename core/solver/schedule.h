#ifndef PHYSD_CORE_SOLVER_SCHEDULE_H_
#define PHYSD_CORE_SOLVER_SCHEDULE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/solver/groups.h"
#include "core/solver/kernels.h"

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
  };

  void Build(const Group& group, size_t contact_lanes,
             const JointKernels& joint_kernels);

  const std::vector<Stage>& stages() const { return stages_; }
  std::span<const ContactBatch> contact_batches() const {
    return contact_batches_;
  }
  std::span<const JointBatch> joint_batches() const { return joint_batches_; }
  size_t joint_lines() const { return joint_lines_; }

 private:
  void BatchJoints(std::span<const ListedJoint> joints,
                   const JointKernels& kernels);
  void BatchManifolds(std::span<ListedManifold> manifolds, int color,
                      size_t lanes);

  std::vector<Stage> stages_;
  std::vector<ContactBatch> contact_batches_;
  std::vector<JointBatch> joint_batches_;
  size_t joint_lines_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_SOLVER_SCHEDULE_H_
