// The calls that describe the daemon. None waits for any world's turn.
#ifndef PHYSD_SERVER_SERVICE_DAEMON_CALLS_H_
#define PHYSD_SERVER_SERVICE_DAEMON_CALLS_H_

#include "physd/v1/daemon.pb.h"
#include "physd/v1/world_service.pb.h"
#include "server/hosting/hosting.h"
#include "server/scheduling/call.h"

namespace physd::server {

void Handle(Hosting& hosting, const v1::ListWorldsRequest& request,
            v1::ListWorldsResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::GetDaemonRequest& request,
            v1::GetDaemonResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::DrainDaemonRequest& request,
            v1::DrainDaemonResponse& response, const Call& call);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_DAEMON_CALLS_H_
