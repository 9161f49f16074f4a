// A direct system's constraints in the wide kernels' blocks. The kernels
// measure them and store their results, so no joint or manifold has a second
// formula.
#ifndef PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_BLOCKS_H_
#define PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_BLOCKS_H_

#include <cstddef>
#include <cstring>
#include <vector>

#include "core/dynamics/direct/direct_system.h"
#include "core/dynamics/direct/row_layout.h"
#include "core/dynamics/kernels.h"

namespace physd::internal {

// One constraint's lane of a row.
class RowView {
 public:
  RowView() = default;
  RowView(float* first, uint32_t lanes) : first_(first), lanes_(lanes) {}

  RowView Later(size_t rows) const {
    return {first_ + rows * kFieldsInRow * lanes_, lanes_};
  }

  DVec3 direction() const { return VectorAt(offsetof(Fields, direction)); }
  DVec3 turn_a() const { return VectorAt(offsetof(Fields, turn_a)); }
  DVec3 turn_b() const { return VectorAt(offsetof(Fields, turn_b)); }
  float bias() const { return At(offsetof(Fields, bias)); }
  float relax_bias() const { return At(offsetof(Fields, relax_bias)); }
  float compliance() const { return At(offsetof(Fields, compliance)); }
  float mass() const { return At(offsetof(Fields, mass)); }
  float correction_bias() const {
    return At(offsetof(Fields, correction_bias));
  }
  float high() const { return At(offsetof(Fields, high)); }
  float& impulse() const { return At(offsetof(Fields, impulse)); }

 private:
  using Fields = RowFields<float, Packed3>;

  float& At(size_t offset) const {
    return first_[offset / sizeof(float) * lanes_];
  }
  DVec3 VectorAt(size_t offset) const {
    return {At(offset), At(offset + sizeof(float)),
            At(offset + 2 * sizeof(float))};
  }

  float* first_ = nullptr;
  uint32_t lanes_ = 0;
};

class DirectBlocks {
 public:
  // Fills the blocks, and writes their first rows. Both arguments must last
  // until Finish.
  void Prepare(const SolverContext& context, const DirectSystem& system);
  // Returns whether the rows ask for a correction or, at that stage, a bounce.
  bool WriteRows(RowStage stage);
  // Takes the impulses that the rows now hold.
  void ReadRows(RowStage stage);
  void Finish(SolverResults& results);

  // The first row of each, in the system's order.
  const std::vector<RowView>& joints() const { return joint_views_; }
  const std::vector<RowView>& manifolds() const { return manifold_views_; }

 private:
  // Each of these returns the lines that are used with its own.
  size_t BatchJoints(std::span<const ListedJoint> joints);
  size_t BatchManifolds(std::span<const ListedManifold> manifolds,
                        size_t lines);
  void MakeViews();
  void Run(Pass pass, SolverResults& results);
  CacheLine* ContactRows(size_t batch) {
    return &lines_[first_contact_row_line_ +
                   batch * kManifoldRows * contact_kernels_->lanes];
  }
  CacheLine* JointRows(const JointBatch& batch) {
    return &lines_[batch.first_line +
                   joint_kernels_->LinesFor(batch.joints[0])];
  }

  const SolverContext* context_ = nullptr;
  const ContactKernels* contact_kernels_ = nullptr;
  const JointKernels* joint_kernels_ = nullptr;
  std::vector<JointBatch> joint_batches_;
  std::vector<ContactBatch> contact_batches_;
  // Each block of joints is followed by its rows. Then come the blocks of
  // manifolds, and then their rows. A row takes one line for each lane.
  std::vector<CacheLine> lines_;
  size_t first_contact_line_ = 0;
  size_t first_contact_row_line_ = 0;
  std::vector<RowView> joint_views_;
  std::vector<RowView> manifold_views_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_DIRECT_DIRECT_BLOCKS_H_
