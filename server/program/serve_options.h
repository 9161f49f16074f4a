#ifndef PHYSD_SERVER_PROGRAM_SERVE_OPTIONS_H_
#define PHYSD_SERVER_PROGRAM_SERVE_OPTIONS_H_

#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "server/program/access_files.h"
#include "server/scheduling/services.h"
#include "server/transport/access/endpoint.h"
#include "server/transport/http/routes.h"

namespace physd::program {

// The flags of `physd serve`, checked, and with the files that they name read.
struct ServeOptions {
  // For gRPC. There is at least one of the two.
  std::optional<access::Endpoint> tcp;
  std::optional<access::Endpoint> socket;
  std::optional<access::Endpoint> web;
  // If not, the daemon can do without it.
  bool web_was_chosen = false;
  http::Site site;
  AccessFiles access_files;
  std::string data_folder;
  bool json_log = false;
  // Without its log and its store.
  server::HostOptions host;

  // Whether anyone beyond loopback may call. TLS alone keeps nobody out.
  bool IsOpenToAll() const {
    return ((tcp && !tcp->IsLocal()) || (web && !web->IsLocal())) &&
           access_files.tokens().empty() &&
           access_files.tls().client_authority.empty();
  }
};

// As ParseServeFlags.
std::optional<int> ParseServeOptions(std::span<char*> arguments,
                                     ServeOptions& options);

}  // namespace physd::program

#endif  // PHYSD_SERVER_PROGRAM_SERVE_OPTIONS_H_
