#ifndef PHYSD_CLIENTS_PHYSCTL_CLI_COMPLETION_H_
#define PHYSD_CLIENTS_PHYSCTL_CLI_COMPLETION_H_

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace physd::physctl {

struct Invocation;

// The command that prints a shell's script.
absl::Status Completion(const Invocation& call);

// The scripts run `physctl __complete WORD...`, with the words up to the
// cursor.
inline constexpr char kCompleteCommand[] = "__complete";

// Prints what the last of those words may become: a line each, with a tab
// before any description. Returns false if the shell should offer files
// instead.
bool PrintCompletions(std::vector<std::string> words);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_CLI_COMPLETION_H_
