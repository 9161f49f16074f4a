#ifndef PHYSD_SERVER_HOSTING_WORLD_OPTIONS_H_
#define PHYSD_SERVER_HOSTING_WORLD_OPTIONS_H_

#include <string>

#include "server/scheduling/clock.h"

namespace physd::server {

// What a world is created with, apart from its contents.
struct WorldOptions {
  template <typename Request>
  static WorldOptions Of(const Request& request) {
    return {request.name(), request.paused(), Seconds(request.lease_seconds()),
            request.durable(), request.recover_paused()};
  }

  std::string name;
  bool paused = false;
  // A lease of zero never ends.
  Seconds lease{};
  bool durable = false;
  bool recover_paused = false;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_WORLD_OPTIONS_H_
