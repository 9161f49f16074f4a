#ifndef PHYSD_SERVER_SIM_COMMANDS_BODIES_H_
#define PHYSD_SERVER_SIM_COMMANDS_BODIES_H_

#include "server/sim/commands/edit.h"

namespace physd::server {

PlannedEdit PlanAdd(const v1::Body& message, Overlay& overlay);
PlannedEdit PlanUpdate(const v1::Body& message, const FieldMask& mask,
                       Overlay& overlay);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_BODIES_H_
