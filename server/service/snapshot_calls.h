// The calls that save, restore, copy and download worlds.
#ifndef PHYSD_SERVER_SERVICE_SNAPSHOT_CALLS_H_
#define PHYSD_SERVER_SERVICE_SNAPSHOT_CALLS_H_

#include <vector>

#include "physd/v1/snapshot.pb.h"
#include "server/hosting/hosting.h"
#include "server/scheduling/call.h"

namespace physd::server {

void Handle(Hosting& hosting, const v1::SaveWorldRequest& request,
            v1::SaveWorldResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::DeleteSaveRequest& request,
            v1::DeleteSaveResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::RestoreWorldRequest& request,
            v1::RestoreWorldResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::ForkWorldRequest& request,
            v1::ForkWorldResponse& response, const Call& call);

// These are answered in parts.
void Handle(Hosting& hosting, const v1::SnapshotWorldRequest& request,
            std::vector<v1::SnapshotWorldResponse>& responses,
            const Call& call);
void Handle(Hosting& hosting, const v1::ExportSceneRequest& request,
            std::vector<v1::ExportSceneResponse>& responses, const Call& call);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_SNAPSHOT_CALLS_H_
