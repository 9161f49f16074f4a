// The calls that get and list bodies and joints.
#ifndef PHYSD_SERVER_SIM_LISTING_H_
#define PHYSD_SERVER_SIM_LISTING_H_

#include "absl/status/statusor.h"
#include "physd/v1/world_service.pb.h"
#include "server/sim/model.h"

namespace physd::server {

absl::Status Answer(const Model& model, const v1::GetBodyRequest& request,
                    v1::GetBodyResponse& response);
absl::Status Answer(const Model& model, const v1::ListBodiesRequest& request,
                    v1::ListBodiesResponse& response);
absl::Status Answer(const Model& model, const v1::GetJointRequest& request,
                    v1::GetJointResponse& response);
absl::Status Answer(const Model& model, const v1::ListJointsRequest& request,
                    v1::ListJointsResponse& response);

// The number of items that a list call with this `page_size` returns at most.
absl::StatusOr<int> PageSize(int requested);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_LISTING_H_
