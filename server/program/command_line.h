// The flags of physd's commands.
#ifndef PHYSD_SERVER_PROGRAM_COMMAND_LINE_H_
#define PHYSD_SERVER_PROGRAM_COMMAND_LINE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/program/access_files.h"
#include "server/scheduling/services.h"

namespace physd::program {

// As they were typed. An empty text is a flag that was not given.
struct ServeFlags {
  // Each use of the flag.
  std::vector<std::string> listen;
  std::string socket_group;
  std::string http;
  std::string viewer;
  std::string hosts;
  std::string origins;
  AccessFlags access;
  std::string data_folder;
  std::string log_format = "text";
  bool insecure = false;
  int64_t threads = 0;
  // Negative for a daemon that is in no fleet.
  int64_t shard = -1;
  server::Limits limits;
  server::Capacity capacity;
};

struct SimulateOptions {
  std::string file;
  // Zero is the default.
  int64_t ticks = 0;
  // Zero is only after the last tick.
  int64_t every = 0;
  int64_t threads = 0;
  int64_t contacts = server::Limits().contacts;
  std::string snapshot_out;
  bool json = false;
  bool profile = false;
  bool meshes_as_static = false;
};

// `arguments` starts with the command, and a flag that it lacks comes from its
// PHYSD_* variable. After printing help or an error, each returns the status to
// exit with.
std::optional<int> ParseServeFlags(std::span<char*> arguments,
                                   ServeFlags& flags);
std::optional<int> ParseSimulateFlags(std::span<char*> arguments,
                                      SimulateOptions& options);

}  // namespace physd::program

#endif  // PHYSD_SERVER_PROGRAM_COMMAND_LINE_H_
