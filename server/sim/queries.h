// Ray casts, shape casts and the other queries.
#ifndef PHYSD_SERVER_SIM_QUERIES_H_
#define PHYSD_SERVER_SIM_QUERIES_H_

#include "absl/status/status.h"
#include "physd/v1/frame.pb.h"
#include "physd/v1/world_service.pb.h"
#include "server/sim/model.h"

namespace physd::server {

// Touches only the model's shape cache. It is CANCELLED once `stop` says so.
// Each query has its own status, and it fails if they all do, or find too much.
absl::Status Answer(Model& model, const v1::QueryWorldRequest& request,
                    v1::QueryWorldResponse& response,
                    absl::FunctionRef<bool()> stop);

using Queries = google::protobuf::RepeatedPtrField<v1::Query>;

// The queries of a subscription, which each of its frames answers.
absl::Status CheckStanding(const Queries& queries);
void AnswerStanding(Model& model, const Queries& queries, v1::Frame& frame);
}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_QUERIES_H_
