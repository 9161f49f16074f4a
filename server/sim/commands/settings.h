#ifndef PHYSD_SERVER_SIM_COMMANDS_SETTINGS_H_
#define PHYSD_SERVER_SIM_COMMANDS_SETTINGS_H_

#include "server/sim/commands/edit.h"

namespace physd::server {

PlannedEdit PlanUpdate(const v1::WorldSettings& message, const FieldMask& mask,
                       Overlay& overlay);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_SETTINGS_H_
