#ifndef PHYSD_CLIENTS_PHYSCTL_TERMINAL_PROFILE_TABLES_H_
#define PHYSD_CLIENTS_PHYSCTL_TERMINAL_PROFILE_TABLES_H_

#include "physd/v1/world.pb.h"

namespace physd::physctl {

// A world's time by part, the latest step's counts, and the costliest bodies
// and subscribers if the profile has any.
void PrintProfile(const v1::Profile& profile, double tick_rate_hz);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_TERMINAL_PROFILE_TABLES_H_
