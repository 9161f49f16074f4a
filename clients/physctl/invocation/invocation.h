#ifndef PHYSD_CLIENTS_PHYSCTL_INVOCATION_INVOCATION_H_
#define PHYSD_CLIENTS_PHYSCTL_INVOCATION_INVOCATION_H_

#include <string>
#include <vector>

#include "clients/physctl/invocation/arguments.h"
#include "clients/physctl/terminal/output.h"
#include "physd/client.h"

namespace physd::physctl {

// What a command is run with.
struct Invocation {
  const std::vector<std::string>& words() const { return arguments.words; }
  bool json() const { return arguments.Has("json"); }
  // Prints the message with --json, and otherwise the line.
  void Print(const google::protobuf::Message& message,
             const std::string& line) const {
    json() ? PrintJson(message) : PrintLine(line);
  }

  Client client;
  ClientOptions options;
  Arguments arguments;
};

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_INVOCATION_INVOCATION_H_
