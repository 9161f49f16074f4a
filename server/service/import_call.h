#ifndef PHYSD_SERVER_SERVICE_IMPORT_CALL_H_
#define PHYSD_SERVER_SERVICE_IMPORT_CALL_H_

#include <vector>

#include "physd/v1/world_service.pb.h"
#include "server/hosting/hosting.h"
#include "server/scheduling/call.h"

namespace physd::server {

// Reads an uploaded scene file. It is answered in parts.
void Handle(Hosting& hosting, const v1::ImportSceneRequest& request,
            std::vector<v1::ImportSceneResponse>& responses, const Call& call);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_IMPORT_CALL_H_
