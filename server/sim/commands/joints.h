#ifndef PHYSD_SERVER_SIM_COMMANDS_JOINTS_H_
#define PHYSD_SERVER_SIM_COMMANDS_JOINTS_H_

#include "server/sim/commands/edit.h"

namespace physd::server {

PlannedEdit PlanAdd(const v1::Joint& message, Overlay& overlay);
PlannedEdit PlanUpdate(const v1::Joint& message, const FieldMask& mask,
                       Overlay& overlay);

PlannedEdit Plan(const v1::DriveJoints& message, Overlay& overlay);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_JOINTS_H_
