// Every command and flag, for parsing, help and completion.
#ifndef PHYSD_CLIENTS_PHYSCTL_CLI_COMMAND_TABLE_H_
#define PHYSD_CLIENTS_PHYSCTL_CLI_COMMAND_TABLE_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace physd::physctl {

struct Invocation;

struct Flag {
  enum Kind { kSwitch, kText, kCount, kNumber, kSeconds, kRepeated };

  const char* name;
  Kind kind;
  // What --help calls its value.
  const char* value;
  const char* help;
  // The largest count or number that it takes, or 0 if it has no limit of its
  // own.
  int most = 0;
};

struct Command {
  enum Needs { kRunningDaemon, kAddress, kNothing };

  const char* name;
  // [WORD] may be left out, and WORD... repeated.
  const char* words;
  const char* flags;
  const char* summary;
  absl::Status (*run)(const Invocation&);
  const char* details = "";
  // Flags of which at most one may be given.
  const char* exclusive_flags = "";
  // For kRunningDaemon, physctl first waits for a daemon that may be starting.
  Needs needs = kRunningDaemon;
};

std::span<const Command> AllCommands();
// These two return null if there is none.
const Command* FindCommand(const std::string& name);
const Flag* FindFlag(const std::string& name);
// Apart from --help and --version. With no command, those that may come before
// one.
std::vector<Flag> FlagsOf(const Command* command);
std::vector<std::string> SplitWords(const std::string& text);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_CLI_COMMAND_TABLE_H_
