// Every command and flag, for parsing, help and completion.
#ifndef PHYSD_CLIENTS_PHYSCTL_COMMAND_TABLE_H_
#define PHYSD_CLIENTS_PHYSCTL_COMMAND_TABLE_H_

#include <span>
#include <string>
#include <vector>

#include "clients/physctl/commands.h"

namespace physd::physctl {

struct Command {
  const char* name;
  // [WORD] may be left out, and WORD... repeated.
  const char* words;
  const char* flags;
  const char* summary;
  absl::Status (*run)(const Invocation&);
  const char* details = "";
  // Flags of which at most one may be given.
  const char* rivals = "";
};

// Every command takes these.
inline constexpr char kCommonFlags[] =
    "server token token-file tls ca cert key json timeout help";

std::span<const Command> AllCommands();
std::span<const Flag> AllFlags();
// Null if there is none.
const Command* FindCommand(const std::string& name);
// `names` are separated by spaces.
std::vector<Flag> FlagsNamed(const std::string& names);
std::vector<Flag> FlagsOf(const Command& command);
std::vector<std::string> SplitWords(const std::string& text);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_COMMAND_TABLE_H_
