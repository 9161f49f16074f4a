#ifndef PHYSD_CORE_DYNAMICS_JOINTS_JOINT_LIST_H_
#define PHYSD_CORE_DYNAMICS_JOINTS_JOINT_LIST_H_

#include <cstdint>
#include <vector>

#include "core/state/state.h"

namespace physd::internal {

// An awake joint, with enough to schedule it unread.
struct ListedJoint {
  uint32_t joint;
  // A dynamic one of its bodies, and the other.
  uint32_t body;
  uint32_t partner;
  // Joints with one colour and one program have the same.
  uint32_t kind;
  // The rank of its program among those of the list.
  uint32_t program;
  uint8_t color;
  uint8_t part_count;
  bool partner_is_dynamic;
};

// It lasts until the awake joints change.
struct JointList {
  // Prunes State::awake_joints too.
  void Update(State& state);

  // In order of kind.
  std::vector<ListedJoint> joints;
  uint64_t colors = 0;
  // Whether the planar kernels can solve them all.
  bool planar = true;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_JOINTS_JOINT_LIST_H_
