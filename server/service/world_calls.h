// The calls that create, run, edit and read worlds.
#ifndef PHYSD_SERVER_SERVICE_WORLD_CALLS_H_
#define PHYSD_SERVER_SERVICE_WORLD_CALLS_H_

#include "physd/v1/command.pb.h"
#include "physd/v1/query.pb.h"
#include "physd/v1/world_service.pb.h"
#include "server/hosting/hosting.h"
#include "server/scheduling/call.h"

namespace physd::server {

void Handle(Hosting& hosting, const v1::CreateWorldRequest& request,
            v1::CreateWorldResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::GetWorldRequest& request,
            v1::GetWorldResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::DeleteWorldRequest& request,
            v1::DeleteWorldResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::PauseWorldRequest& request,
            v1::PauseWorldResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::ResumeWorldRequest& request,
            v1::ResumeWorldResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::StepWorldRequest& request,
            v1::StepWorldResponse& response, const Call& call);

void Handle(Hosting& hosting, const v1::ApplyCommandsRequest& request,
            v1::ApplyCommandsResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::QueryWorldRequest& request,
            v1::QueryWorldResponse& response, const Call& call);

void Handle(Hosting& hosting, const v1::GetBodyRequest& request,
            v1::GetBodyResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::ListBodiesRequest& request,
            v1::ListBodiesResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::GetJointRequest& request,
            v1::GetJointResponse& response, const Call& call);
void Handle(Hosting& hosting, const v1::ListJointsRequest& request,
            v1::ListJointsResponse& response, const Call& call);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SERVICE_WORLD_CALLS_H_
