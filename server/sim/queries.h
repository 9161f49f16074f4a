// Ray casts, shape casts and the other queries.
#ifndef PHYSD_SERVER_SIM_QUERIES_H_
#define PHYSD_SERVER_SIM_QUERIES_H_

#include "absl/status/status.h"
#include "physd/v1/world_service.pb.h"
#include "server/sim/model.h"

namespace physd::server {

// Touches only the model's shape cache. It is CANCELLED once `stop` says so.
absl::Status Answer(Model& model, const v1::QueryWorldRequest& request,
                    v1::QueryWorldResponse& response,
                    absl::FunctionRef<bool()> stop);
}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_QUERIES_H_
