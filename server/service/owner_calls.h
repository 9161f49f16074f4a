// The calls that hold, claim and label a world.
#ifndef PHYSD_SERVER_SERVICE_OWNER_CALLS_H_
#define PHYSD_SERVER_SERVICE_OWNER_CALLS_H_

#include "physd/v1/world_service.pb.h"
#include "server/hosting/hosting.h"
#include "server/scheduling/call.h"

namespace physd::server {

void Handle(Hosting& hosting, const v1::RenewLeaseRequest& request,
            v1::RenewLeaseResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::ClaimWorldRequest& request,
            v1::ClaimWorldResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::LabelWorldRequest& request,
            v1::LabelWorldResponse& response, const Call& call);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_OWNER_CALLS_H_
