#ifndef PHYSD_CLIENTS_PHYSCTL_CLI_COMMAND_LINE_H_
#define PHYSD_CLIENTS_PHYSCTL_CLI_COMMAND_LINE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/physctl/cli/command_table.h"
#include "clients/physctl/invocation/arguments.h"

namespace physd::physctl {

struct CommandLine {
  // Null if it names none.
  const Command* command = nullptr;
  Arguments arguments;
  // The help or the version, if the line asks for that instead.
  std::string answer;
};

// `words` leave out the program's name.
absl::StatusOr<CommandLine> ParseCommandLine(
    const std::vector<std::string>& words);
// The same for a line that is still being typed, and so may lack words.
absl::StatusOr<CommandLine> ParseUnfinishedLine(
    const std::vector<std::string>& words);

// The list of commands.
std::string Overview();

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_CLI_COMMAND_LINE_H_
