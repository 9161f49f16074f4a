#ifndef PHYSD_SERVER_PROGRAM_SERVE_OPTIONS_H_
#define PHYSD_SERVER_PROGRAM_SERVE_OPTIONS_H_

#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "server/access/endpoint.h"
#include "server/access/tls.h"
#include "server/access/tokens.h"
#include "server/http/routes.h"
#include "server/runtime/services.h"

namespace physd::program {

// The flags of `physd serve`, checked, and with the files that they name read.
struct ServeOptions {
  access::Endpoint grpc;
  std::optional<access::Endpoint> web;
  // If not, the daemon can do without it.
  bool web_was_chosen = false;
  http::Site site;
  access::Tls tls;
  access::Tokens tokens;
  std::string data_folder;
  bool json_log = false;
  // Without its log and its store.
  runtime::HostOptions host;

  bool BeyondLoopback() const {
    return !grpc.IsLoopback() || (web && !web->IsLoopback());
  }
};

// As ParseFlags.
std::optional<int> ParseServeOptions(std::span<char*> arguments,
                                     ServeOptions& options);

}  // namespace physd::program

#endif  // PHYSD_SERVER_PROGRAM_SERVE_OPTIONS_H_
