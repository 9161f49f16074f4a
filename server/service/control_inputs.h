#ifndef PHYSD_SERVER_SERVICE_CONTROL_INPUTS_H_
#define PHYSD_SERVER_SERVICE_CONTROL_INPUTS_H_

#include "physd/v1/world_service.pb.h"
#include "server/hosting/hosting.h"
#include "server/scheduling/call.h"

namespace physd::server {

// Serves an Exchange input that steps, saves, restores or pauses a world, as
// the call of that name. `input` and `reached` must outlive the call.
void ServeControl(Hosting& hosting, const v1::Input& input, v1::Moment& reached,
                  const Call& call);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_CONTROL_INPUTS_H_
