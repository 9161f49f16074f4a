#ifndef PHYSD_SERVER_SERVICE_STEP_WORLDS_CALL_H_
#define PHYSD_SERVER_SERVICE_STEP_WORLDS_CALL_H_

#include "physd/v1/world_service.pb.h"
#include "server/hosting/hosting.h"
#include "server/scheduling/call.h"

namespace physd::server {

void Handle(Hosting& hosting, const v1::StepWorldsRequest& request,
            v1::StepWorldsResponse& response, const Call& call);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_STEP_WORLDS_CALL_H_
