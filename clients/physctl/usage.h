#ifndef PHYSD_CLIENTS_PHYSCTL_USAGE_H_
#define PHYSD_CLIENTS_PHYSCTL_USAGE_H_

#include "clients/physctl/command_table.h"

namespace physd::physctl {

void PrintOverview();
void PrintHelp(const Command& command);
// Whether the command takes these flags, and this many words.
absl::Status CheckUsage(const Command& command, const Arguments& arguments);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_USAGE_H_
