#include "server/sim/queries.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/base/error_details.h"
#include "server/base/errors.h"
#include "server/codec/event.h"
#include "server/codec/query.h"
#include "server/codec/vectors.h"
#include "server/sim/commands/edit.h"
#include "server/sim/commands/shapes.h"

namespace physd::server {
namespace {

constexpr int kMostQueries = 10'000;
// With this, a response stays under 4 MiB.
constexpr int kMostAnswers = 30'000;

// When and where a query is asked.
struct Viewpoint {
  std::optional<double> at_tick;
  // The body in whose frame it is, or zero, and that body's pose.
  BodyId body{};
  Pose pose;
};

Quaternion Product(const Quaternion& a, const Quaternion& b) {
  return {a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
          a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
          a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x,
          a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

// `vector` turned by the unit quaternion `q`, and then moved by `shift`.
Vector3 Transformed(const Vector3& vector, const Quaternion& q,
                    const Vector3& shift = {}) {
  const Quaternion turned = Product(
      Product(q, {vector.x, vector.y, vector.z, 0}), {-q.x, -q.y, -q.z, q.w});
  return {turned.x + shift.x, turned.y + shift.y, turned.z + shift.z};
}

template <typename Query>
void MoveToWorld(const Pose& frame, Query& query) {
  const auto place = [&](Vector3& point) {
    point = Transformed(point, frame.rotation, frame.position);
  };
  if constexpr (requires { query.origin; }) place(query.origin);
  if constexpr (requires { query.point; }) place(query.point);
  if constexpr (requires { query.direction; })
    query.direction = Transformed(query.direction, frame.rotation);
  if constexpr (requires { query.pose; }) {
    place(query.pose.position);
    query.pose.rotation = Product(frame.rotation, query.pose.rotation);
  }
}

// Fills in the fields that the queries share, and asks the world.
template <typename Message, typename Query>
absl::Status FindHits(Model& model, const Message& message, Query query,
                      const Viewpoint& from, v1::QueryResult& result) {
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
  if (from.body != BodyId{}) MoveToWorld(from.pose, query);
  if (query.filter.as_body == BodyId{}) query.filter.as_body = from.body;
  const absl::StatusOr<std::vector<QueryHit>> hits =
      model.world().Query(query, from.at_tick);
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

absl::Status AnswerKind(Model& model, const v1::Query& query,
                        const Viewpoint& from, v1::QueryResult& result) {
  switch (query.kind_case()) {
    case v1::Query::kRayCast: {
      const RayCast ray = {Read(query.ray_cast().origin()),
                           Read(query.ray_cast().direction())};
      return InKind("ray_cast",
                    FindHits(model, query.ray_cast(), ray, from, result));
    }
    case v1::Query::kShapeCast: {
      const ShapeCast cast = {.direction =
                                  Read(query.shape_cast().direction())};
      return InKind("shape_cast",
                    FindHits(model, query.shape_cast(), cast, from, result));
    }
    case v1::Query::kOverlap:
      return InKind("overlap",
                    FindHits(model, query.overlap(), Overlap(), from, result));
    case v1::Query::kClosestPoint: {
      const ClosestPoint near = {Read(query.closest_point().point())};
      return InKind("closest_point",
                    FindHits(model, query.closest_point(), near, from, result));
    }
    case v1::Query::kBodyContacts:
      return InKind(
          "body_contacts",
          FindContacts(model.world(), BodyId{query.body_contacts().id()},
                       from.at_tick, result));
    case v1::Query::KIND_NOT_SET:
      break;
  }
  return InvalidField("kind", "is required, such as ray_cast");
}

absl::Status AnswerOne(Model& model, const v1::Query& query,
                       v1::QueryResult& result) {
  const World& world = model.world();
  Viewpoint from = {.body = BodyId{query.relative_to()}};
  if (query.has_at_tick()) from.at_tick = query.at_tick();
  if (from.body != BodyId{}) {
    if (!world.Contains(from.body)) return Missing("relative_to", from.body);
    from.pose = world.GetState(from.body)->pose;
  }
  absl::Status status = AnswerKind(model, query, from, result);
  if (!absl::IsOutOfRange(status)) return status;
  return WithReason(std::move(status), "OUTSIDE_HISTORY",
                    {{"oldest_tick", absl::StrCat(world.oldest_tick())},
                     {"newest_tick", absl::StrCat(world.tick())}});
}

// `answers` counts the hits and contacts of the call.
absl::Status AnswerWithinLimit(Model& model, const v1::Query& query,
                               v1::QueryResult& result, int& answers) {
  if (answers <= kMostAnswers)
    PHYSD_RETURN_IF_ERROR(AnswerOne(model, query, result));
  answers += result.hits_size() + result.contacts_size();
  if (answers <= kMostAnswers) return absl::OkStatus();
  result.Clear();
  return absl::ResourceExhaustedError(absl::StrCat(
      "a call returns at most ", kMostAnswers, " hits and contacts"));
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
  int failures = 0;
  absl::Status first_failure;
  for (int i = 0; i < request.queries_size(); ++i) {
    if (stop()) return absl::CancelledError();
    v1::QueryResult& result = *response.add_results();
    const absl::Status status =
        InField("queries", i,
                AnswerWithinLimit(model, request.queries(i), result, answers));
    if (answers > kMostAnswers) return status;
    WriteStatus(status, result);
    first_failure.Update(status);
    failures += status.ok() ? 0 : 1;
  }
  return failures == request.queries_size() ? first_failure : absl::OkStatus();
}

absl::Status CheckStanding(const Queries& queries) {
  constexpr int kMostStanding = 256;
  constexpr size_t kLongestStanding = 1024;
  if (queries.size() > kMostStanding)
    return InvalidField("queries", "a subscription takes at most ",
                        kMostStanding, ", but this has ", queries.size());
  for (int i = 0; i < queries.size(); ++i) {
    absl::Status status;
    if (queries[i].kind_case() == v1::Query::KIND_NOT_SET)
      status = InvalidField("kind", "is required, such as ray_cast");
    if (queries[i].has_at_tick())
      status = InvalidField("at_tick", "cannot be given in a standing query");
    if (queries[i].ByteSizeLong() > kLongestStanding)
      status = absl::InvalidArgumentError(
          absl::StrCat("may take at most ", kLongestStanding,
                       " bytes; give its shape a name"));
    PHYSD_RETURN_IF_ERROR(InField("queries", i, status));
  }
  return absl::OkStatus();
}

void AnswerStanding(Model& model, const Queries& queries, v1::Frame& frame) {
  int answers = 0;
  for (int i = 0; i < queries.size(); ++i) {
    v1::QueryResult& result = *frame.add_query_results();
    WriteStatus(InField("queries", i,
                        AnswerWithinLimit(model, queries[i], result, answers)),
                result);
  }
}

}  // namespace physd::server
