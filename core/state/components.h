// What the components of bodies and joints remember from one step to the next.
#ifndef PHYSD_CORE_STATE_COMPONENTS_H_
#define PHYSD_CORE_STATE_COMPONENTS_H_

#include <memory>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "physd/attachment.h"
#include "physd/force.h"
#include "physd/medium.h"
#include "physd/vehicle.h"

namespace physd::internal {

struct VehicleModel;

// The forces of a wheel's rows in the last substep, for warm starting.
struct WheelForces {
  float spring = 0;
  float stop = 0;
  float forward = 0;
  float side = 0;
  // On the shaft that has this wheel's number.
  float brake = 0;
  float differential = 0;
};

struct Vehicle {
  VehicleState state;
  // One for each wheel, as in the state.
  std::vector<WheelForces> forces;
  float engine_torque = 0;
  float turning_force = 0;
  float shift_seconds_left = 0;
  // Follows from the settings and the mass. Null after either has changed.
  std::shared_ptr<const VehicleModel> model;
};

// A gear, a rack or a pulley.
struct Coupling {
  // Of the last substep.
  float force = 0;
  // How far a gear or a rack has slipped.
  float error = 0;
};

// The bodies whose states the last step changed.
struct ChangedStates {
  void Clear() {
    for (auto* list : {&vehicles, &attachments, &forces, &submersions})
      list->clear();
  }

  std::vector<BodyId> vehicles;
  std::vector<BodyId> attachments;
  std::vector<BodyId> forces;
  std::vector<BodyId> submersions;
};

// By the index of a body, but for the couplings, which are by that of a joint.
struct Components {
  absl::btree_map<uint32_t, Vehicle> vehicles;
  absl::btree_map<uint32_t, AttachmentState> attachments;
  // The same bodies, each after the id of its parent.
  absl::btree_set<std::pair<BodyId, uint32_t>> children;
  absl::btree_map<uint32_t, ForcesState> forces;
  absl::btree_map<uint32_t, Submersion> submersions;
  absl::btree_set<uint32_t> speed_limited;
  // The force with which a character last pressed on a dynamic body.
  absl::btree_map<uint32_t, float> foot_loads;
  absl::btree_map<uint32_t, Coupling> couplings;
  // The colliders that hold water or a field.
  int medium_count = 0;
  // Set after an edit that may have changed what lies under a sleeping wheel.
  bool ground_edited = false;
  ChangedStates changed;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_COMPONENTS_H_
