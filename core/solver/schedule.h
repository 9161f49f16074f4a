// Cuts each colour's constraints into the blocks that the kernels solve.
#ifndef PHYSD_CORE_SOLVER_SCHEDULE_H_
#define PHYSD_CORE_SOLVER_SCHEDULE_H_

#include <cstddef>
#include <vector>

#include "core/parallel/per_worker.h"
#include "core/solver/kernels.h"
#include "core/solver/manifold_bins.h"
#include "core/state/state.h"

namespace physd::internal {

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

  // Empties `bins`.
  void Build(State& state, PerWorker<ManifoldBins>& bins, size_t contact_lanes,
             const JointKernels& joint_kernels);

  const std::vector<Stage>& stages() const { return stages_; }
  std::span<const ContactBatch> contact_batches() const {
    return contact_batches_;
  }
  std::span<const JointBatch> joint_batches() const { return joint_batches_; }
  size_t joint_lines() const { return joint_lines_; }
  // Those that any manifold has.
  uint8_t features() const { return features_; }
  size_t manifold_count() const { return manifolds_.size(); }

 private:
  void BatchJoints(const State& state, const JointKernels& kernels);
  void BatchManifolds(PerWorker<ManifoldBins>& bins, int color, size_t lanes);

  std::vector<Stage> stages_;
  std::vector<Manifold*> manifolds_;
  std::vector<ContactBatch> contact_batches_;
  uint8_t features_ = 0;

  // These last until the awake joints change.
  std::vector<JointBatch> joint_batches_;
  std::array<size_t, kColorCount> joint_batches_of_color_ = {};
  uint64_t joint_colors_ = 0;
  size_t joint_lines_ = 0;
  size_t joint_lanes_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_SOLVER_SCHEDULE_H_
