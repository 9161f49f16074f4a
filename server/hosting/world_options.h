#ifndef PHYSD_SERVER_HOSTING_WORLD_OPTIONS_H_
#define PHYSD_SERVER_HOSTING_WORLD_OPTIONS_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/base/errors.h"
#include "server/hosting/ownership.h"
#include "server/scheduling/clock.h"

namespace physd::server {

// What a world is created with, apart from its contents.
struct WorldOptions {
  template <typename Request>
  static absl::StatusOr<WorldOptions> Of(const Request& request) {
    WorldOptions options = {request.name(),
                            request.paused(),
                            Seconds(request.lease_seconds()),
                            request.durable(),
                            request.recover_paused(),
                            request.pause_on_lapse()};
    PHYSD_RETURN_IF_ERROR(Claim(request.owner(), options.ownership));
    PHYSD_RETURN_IF_ERROR(Relabel(request.labels(), options.ownership));
    return options;
  }

  std::string name;
  bool paused = false;
  // A lease of zero never ends.
  Seconds lease{};
  bool durable = false;
  bool recover_paused = false;
  bool pause_on_lapse = false;
  // At first.
  Ownership ownership;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_WORLD_OPTIONS_H_
