#ifndef PHYSD_CORE_QUERIES_QUERIES_H_
#define PHYSD_CORE_QUERIES_QUERIES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/broad_phase/broad_phase.h"
#include "core/state/state.h"
#include "physd/queries.h"

namespace physd::internal {

using QueryResult = absl::StatusOr<std::vector<QueryHit>>;

QueryResult RunQuery(const State& state, const BroadPhase& broad_phase,
                     const RayCast& query);
QueryResult RunQuery(const State& state, const BroadPhase& broad_phase,
                     const ShapeCast& query);
QueryResult RunQuery(const State& state, const BroadPhase& broad_phase,
                     const Overlap& query);
QueryResult RunQuery(const State& state, const BroadPhase& broad_phase,
                     const ClosestPoint& query);

}  // namespace physd::internal

#endif  // PHYSD_CORE_QUERIES_QUERIES_H_
