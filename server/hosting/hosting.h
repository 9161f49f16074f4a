#ifndef PHYSD_SERVER_HOSTING_HOSTING_H_
#define PHYSD_SERVER_HOSTING_HOSTING_H_

#include <utility>

#include "server/hosting/lifecycle.h"
#include "server/hosting/registry.h"
#include "server/scheduling/services.h"
#include "server/streaming/open_streams.h"

namespace physd::server {

// The daemon's worlds and all that they share: what calls are served from.
struct Hosting {
  explicit Hosting(HostOptions options) : services(std::move(options)) {}
  Hosting(const Hosting&) = delete;
  Hosting& operator=(const Hosting&) = delete;

  // The threads' tasks and the store's callbacks use the rest.
  ~Hosting() {
    services.lanes.Stop();
    if (services.store != nullptr) services.store->Flush();
  }

  Services services;
  Registry registry{services};
  Lifecycle lifecycle{services, registry};
  OpenStreams streams;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_HOSTING_H_
