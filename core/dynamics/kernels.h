// The solver's inner loops. One source is compiled for each SIMD target, in
// space and in the plane, and a block holds as many constraints as the target
// has lanes.
#ifndef PHYSD_CORE_DYNAMICS_KERNELS_H_
#define PHYSD_CORE_DYNAMICS_KERNELS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/line_buffer.h"
#include "core/base/tolerances.h"
#include "core/dynamics/direct/row_layout.h"
#include "core/dynamics/joints/joint_list.h"
#include "core/dynamics/softness.h"
#include "core/dynamics/solver_bodies.h"
#include "core/state/manifold.h"
#include "core/state/manifold_bins.h"
#include "core/state/state.h"

namespace physd::internal {

enum class Pass : uint8_t {
  // Fills the blocks, and warm starts them unless they are the direct solver's.
  kPrepare,
  kSolve,
  // Follows the move of the bodies, and takes the bias out again.
  kRelax,
  // This stores the results too, but for those of contacts if kBounce follows.
  kLastRelax,
  kBounce,
  // Only stores the results, for the direct solver.
  kFinish,
};

struct ContactKernels;
struct JointKernels;

struct ConstraintKernels {
  // `crowd` is how many constraints could share a block on average. If few can,
  // half as many lanes are faster.
  static ConstraintKernels For(bool planar, size_t crowd);

  const ContactKernels* contacts = nullptr;
  const JointKernels* joints = nullptr;
};

struct SolverContext {
  uint32_t PlaceOf(uint32_t slot) const {
    return place_of_slot == nullptr ? slot : place_of_slot[slot];
  }

  bool has_effort() const { return split != 1 || direct; }

  State* state = nullptr;
  SolverBodies* bodies = nullptr;
  ConstraintKernels kernels;
  // These follow the group's substeps, of which `split` make a configured one.
  // Stored impulses are always those of a configured substep.
  float split = 1;
  float substep_seconds = 0;
  float substep_rate = 0;
  // Of a stored impulse, what a substep starts from.
  float warm_start_share = 1;
  SoftConstraint contact;
  SoftConstraint ground_contact;
  float joint_closing_speed = 0;
  // Whether the constraints are the direct solver's, which leaves no error to
  // measure. The error that it avoided is worked out from the load.
  bool direct = false;
  // Whether the step ends with Pass::kBounce.
  bool bounces = false;
  // As in Group.
  const uint32_t* place_of_slot = nullptr;
  // Whether contact blocks keep their masses. Otherwise each pass works those
  // out anew. Planar blocks and the direct solver's always do.
  bool holds_masses = true;
  size_t contact_block_lines = 0;
};

// No block is larger, on any target.
inline constexpr size_t kMostBlockLines = 768;

// What a block of `lines` takes when only its first lane is stored.
inline size_t NarrowLines(size_t lines, size_t lanes) {
  return (lines + lanes - 1) / lanes;
}

struct ContactBatch {
  std::span<const ListedManifold> manifolds;
  // Whether side a cannot be pushed.
  bool ground = false;
  // The place of a hub, if there is one, and of the copy that stands for it in
  // the first lane: see hubs.h.
  uint32_t hub = kNone;
  uint32_t first_copy = 0;
  // It has SolverContext::contact_block_lines.
  CacheLine* block = nullptr;
};

// Joints with one program.
struct JointBatch {
  std::span<const ListedJoint> joints;
  // Where its block starts in the storage.
  size_t first_line = 0;
};

// The batches of one call are the first `count`. The caller will run the others
// next, so the kernels may fetch them early.
template <typename Batch>
struct Batches {
  static Batches Only(std::span<const Batch> batches) {
    return {batches, batches.size()};
  }
  size_t Later(size_t index, size_t steps) const {
    return std::min(index + steps, known.size() - 1);
  }

  std::span<const Batch> known;
  size_t count = 0;
};

// What the last pass found that needs the stepping thread.
struct SolverResults {
  // Contacts whose touch may have changed, or that report impacts.
  std::vector<uint32_t> contacts;
  std::vector<uint32_t> broken_joints;
};

// These three tables are for the widest target that this processor has, or if
// that has more than `most_lanes`, for AVX2. The bodies must be planar if and
// only if the kernels are, but the direct solver's constraints are always
// spatial.

// Each `begin` is a multiple of SolverBodies::kPadding.
struct BodyKernels {
  static const BodyKernels& Best(bool planar);

  // Fills the places from `begin` on. Each source has its lasting torque. The
  // substep is the configured one, halved `doublings` times.
  void (*prepare)(std::span<const Body* const> sources,
                  std::span<const Vec3> torques, float substep_seconds,
                  int doublings, SolverBodies& bodies, size_t begin);
  // Applies forces, and then the constraint impulses of the substep before.
  void (*integrate_velocities)(SolverBodies& bodies, size_t begin, size_t end);
  void (*integrate_positions)(SolverBodies& bodies, float seconds, size_t begin,
                              size_t end);
};

struct ContactKernels {
  static constexpr uint8_t kRareFeatures =
      Manifold::kBounces | Manifold::kResistsRolling | Manifold::kConveys |
      Manifold::kGyroscopic;

  static const ContactKernels& Best(bool planar, size_t most_lanes);

  // `flags` are those that any manifold has.
  size_t LinesFor(uint16_t flags, bool holds_masses) const {
    return block_lines - ((flags & kRareFeatures) != 0 ? 0 : rare_lines) -
           (holds_masses ? 0 : mass_lines);
  }

  size_t lanes;
  // The most that a block takes, and of that what only the rare features and
  // the masses need. A compiler may read a rare member that is not used, so
  // `rare_lines` after any block must be readable.
  size_t block_lines;
  size_t rare_lines;
  size_t mass_lines;
  void (*run)(Pass pass, const SolverContext& context,
              Batches<ContactBatch> batches, SolverResults& results);
  // For the direct solver, on one spatial block: see DirectBlocks.
  bool (*write_rows)(RowStage stage, const SolverContext& context,
                     CacheLine* block, CacheLine* rows);
  void (*read_rows)(RowStage stage, const CacheLine* rows, CacheLine* block);
  // These copy a block of `lines`, of contacts or joints, to and from the room
  // of one lane.
  void (*narrow)(const CacheLine* block, size_t lines, CacheLine* narrow);
  void (*widen)(const CacheLine* narrow, size_t lines, CacheLine* block);
};

struct JointKernels {
  static const JointKernels& Best(bool planar, size_t most_lanes);

  size_t LinesFor(const ListedJoint& joint) const {
    return block_lines + joint.part_count * part_lines;
  }

  size_t lanes;
  size_t block_lines;
  size_t part_lines;
  void (*run)(Pass pass, const SolverContext& context,
              Batches<JointBatch> batches, CacheLine* storage,
              SolverResults& results);
  // As for contacts.
  bool (*write_rows)(RowStage stage, const SolverContext& context,
                     CacheLine* block, CacheLine* rows);
  void (*read_rows)(RowStage stage, const CacheLine* rows, CacheLine* block);
};

inline ConstraintKernels ConstraintKernels::For(bool planar, size_t crowd) {
  const size_t most_lanes = crowd <= 8 ? 8 : 16;
  return {&ContactKernels::Best(planar, most_lanes),
          &JointKernels::Best(planar, most_lanes)};
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_KERNELS_H_
