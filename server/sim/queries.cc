#include "server/sim/queries.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/codec/event.h"
#include "server/codec/query.h"
#include "server/codec/vectors.h"
#include "server/sim/commands/shapes.h"

namespace physd::server {
namespace {

constexpr int kMostQueries = 10'000;
// With this, a response stays under 4 MiB.
constexpr int kMostAnswers = 30'000;

// Fills in the fields that the queries share, and asks the world.
template <typename Message, typename Query>
absl::Status FindHits(Model& model, const Message& message, Query query,
                      std::optional<double> at_tick, v1::QueryResult& result) {
  query.filter = Read(message.filter());
  if (message.has_max_hits()) query.max_hits = message.max_hits();
  if constexpr (requires { query.max_distance; }) {
    if (message.has_max_distance()) query.max_distance = message.max_distance();
  }
  if constexpr (requires { query.shape; }) {
    const auto shape = PrepareShapeOf(message, kUnscaled, Overlay(model));
    if (!shape.ok()) return shape.status();
    query.shape = (*shape)->shape;
    query.pose = ReadPose(message);
  }
  const absl::StatusOr<std::vector<QueryHit>> hits =
      model.world().Query(query, at_tick);
  if (!hits.ok()) return OutOfField("pose", hits.status());
  for (const QueryHit& hit : *hits) Write(hit, result.add_hits());
  return absl::OkStatus();
}

absl::Status FindContacts(const World& world, BodyId id,
                          std::optional<double> at_tick,
                          v1::QueryResult& result) {
  const absl::StatusOr<std::vector<Touch>> touches =
      world.TouchesOf(id, at_tick);
  if (!touches.ok()) return touches.status();
  for (const Touch& touch : *touches) Write(touch, result.add_contacts());
  return absl::OkStatus();
}

// The tick is a field of the query itself.
absl::Status InKind(const char* kind, const absl::Status& status) {
  return IsInField(status, "at_tick") ? status : InField(kind, status);
}

absl::Status AnswerOne(Model& model, const v1::Query& query,
                       v1::QueryResult& result) {
  const auto at_tick =
      query.has_at_tick() ? std::optional(query.at_tick()) : std::nullopt;
  switch (query.kind_case()) {
    case v1::Query::kRayCast: {
      const RayCast ray = {Read(query.ray_cast().origin()),
                           Read(query.ray_cast().direction())};
      return InKind("ray_cast",
                    FindHits(model, query.ray_cast(), ray, at_tick, result));
    }
    case v1::Query::kShapeCast: {
      const ShapeCast cast = {.direction =
                                  Read(query.shape_cast().direction())};
      return InKind("shape_cast",
                    FindHits(model, query.shape_cast(), cast, at_tick, result));
    }
    case v1::Query::kOverlap:
      return InKind("overlap", FindHits(model, query.overlap(), Overlap(),
                                        at_tick, result));
    case v1::Query::kClosestPoint: {
      const ClosestPoint near = {Read(query.closest_point().point())};
      return InKind("closest_point", FindHits(model, query.closest_point(),
                                              near, at_tick, result));
    }
    case v1::Query::kBodyContacts:
      return InKind(
          "body_contacts",
          FindContacts(model.world(), BodyId{query.body_contacts().id()},
                       at_tick, result));
    case v1::Query::KIND_NOT_SET:
      break;
  }
  return InvalidField("kind", "is required, such as ray_cast");
}

}  // namespace

absl::Status Answer(Model& model, const v1::QueryWorldRequest& request,
                    v1::QueryWorldResponse& response,
                    absl::FunctionRef<bool()> stop) {
  if (request.queries_size() > kMostQueries) {
    return InvalidField("queries", "a call takes at most ", kMostQueries,
                        ", but this has ", request.queries_size());
  }
  response.set_tick(model.world().tick());
  int answers = 0;
  for (int i = 0; i < request.queries_size(); ++i) {
    if (stop()) return absl::CancelledError();
    v1::QueryResult& result = *response.add_results();
    PHYSD_RETURN_IF_ERROR(
        InField("queries", i, AnswerOne(model, request.queries(i), result)));
    answers += result.hits_size() + result.contacts_size();
    if (answers > kMostAnswers) {
      return InField(
          "queries", i,
          absl::ResourceExhaustedError(absl::StrCat(
              "a call returns at most ", kMostAnswers, " hits and contacts")));
    }
  }
  return absl::OkStatus();
}

}  // namespace physd::server
