// The commands, and parts of commands, that set where a body is and where it is
// going.
#ifndef PHYSD_SERVER_SIM_COMMANDS_MOTION_H_
#define PHYSD_SERVER_SIM_COMMANDS_MOTION_H_

#include <optional>

#include "server/sim/commands/edit.h"
#include "server/sim/components/component.h"

namespace physd::server {

PlannedEdit Plan(const v1::Teleport& message, const Overlay& overlay);
PlannedEdit Plan(const v1::SetVelocity& message, const Overlay& overlay);
PlannedEdit Plan(const v1::SetKinematicTarget& message, const Overlay& overlay);
PlannedEdit Plan(const v1::SetKinematicTargets& all, const Overlay& overlay);
PlannedEdit Plan(const v1::ApplyImpulse& message, const Overlay& overlay);
PlannedEdit Plan(const v1::Blast& message);
PlannedEdit PlanWake(const v1::Target& message, const Overlay& overlay);
PlannedEdit PlanSleep(const v1::Target& message, const Overlay& overlay);

// New values for some of a body's state.
struct Motion {
  // The pose and the velocities in an update of a body.
  static absl::StatusOr<Motion> Of(const v1::Body& message,
                                   const FieldMask& mask,
                                   const WorldSettings& settings);

  Pose Over(const Pose& pose) const;
  absl::Status ApplyTo(Model& model, BodyId id) const;

  std::optional<Vector3> position;
  std::optional<Quaternion> rotation;
  std::optional<Vector3> linear;
  std::optional<Vector3> angular;
};

// The error's path is within the message.
absl::StatusOr<BodyEdit> PlanTarget(const v1::KinematicTarget& message,
                                    const WorldSettings& settings);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_MOTION_H_
