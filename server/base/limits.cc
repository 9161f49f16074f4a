#include "server/base/limits.h"

#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/base/error_details.h"
#include "server/base/errors.h"

namespace physd::server {
namespace {

constexpr char kLimitPayload[] = "physd/limit";

}  // namespace

absl::StatusOr<Reservation> Limits::Reserve(std::string_view field,
                                            size_t bytes,
                                            size_t world_bytes) const {
  if (memory == nullptr || bytes == 0) return nullptr;
  absl::StatusOr<Reservation> reservation = memory->Reserve(bytes, world_bytes);
  PHYSD_RETURN_IF_ERROR(AtField(field, reservation.status()));
  return reservation;
}

absl::Status PastLimit(absl::string_view problem, absl::string_view flag) {
  absl::Status status = absl::ResourceExhaustedError(
      absl::StrCat(problem, " (--max-", flag, ")"));
  status.SetPayload(kLimitPayload, absl::Cord(flag));
  return WithReason(std::move(status),
                    flag == "memory-mib"     ? "OUT_OF_MEMORY"
                    : flag == "load-percent" ? "OVERLOADED"
                                             : "PAST_LIMIT",
                    {{"flag", absl::StrCat("--max-", flag)}});
}

bool IsPastLimit(const absl::Status& status, absl::string_view flag) {
  return status.GetPayload(kLimitPayload) == absl::Cord(flag);
}

absl::Status CheckLimit(absl::string_view what, int64_t count, int64_t most,
                        absl::string_view flag) {
  if (count <= most) return absl::OkStatus();
  return PastLimit(absl::StrCat(what, " holds at most ", most, " ",
                                absl::StrReplaceAll(flag, {{"-", " "}}),
                                ", but this makes ", count),
                   flag);
}

absl::Status CheckMebibytes(absl::string_view what, size_t bytes, int64_t most,
                            absl::string_view flag) {
  if (bytes <= static_cast<size_t>(most) << 20) return absl::OkStatus();
  return PastLimit(absl::StrCat(what, " may take at most ", most, " MiB"),
                   flag);
}

absl::Status CheckCounts(const v1::Scene& scene, const Limits& limits) {
  PHYSD_RETURN_IF_ERROR(AtField(
      "bodies",
      CheckLimit("a world", scene.bodies_size(), limits.bodies, "bodies")));
  int64_t colliders = 0;
  for (const v1::Body& body : scene.bodies())
    colliders += body.colliders_size();
  PHYSD_RETURN_IF_ERROR(
      AtField("bodies",
              CheckLimit("a world", colliders, limits.colliders, "colliders")));
  return AtField("joints", CheckLimit("a world", scene.joints_size(),
                                      limits.joints, "joints"));
}

// A height field has about two triangles a sample. A segment counts as one.
absl::Status CheckSize(const v1::Shape& shape, const Limits& limits) {
  const v1::ConvexHull& hull = shape.convex_hull();
  PHYSD_RETURN_IF_ERROR(AtField(
      "convex_hull",
      CheckLimit("a shape", hull.points_size() + hull.packed_points_size() / 3,
                 limits.hull_points, "hull-points")));
  PHYSD_RETURN_IF_ERROR(
      AtField("triangle_mesh",
              CheckLimit("a shape", shape.triangle_mesh().indices_size() / 3,
                         limits.triangles, "triangles")));
  PHYSD_RETURN_IF_ERROR(
      AtField("polyline", CheckLimit("a shape", shape.polyline().points_size(),
                                     limits.triangles, "triangles")));
  return AtField(
      "height_field",
      CheckLimit("a shape", int64_t{2} * shape.height_field().heights_size(),
                 limits.triangles, "triangles"));
}

absl::Status CheckHistory(const v1::WorldSettings& settings,
                          const Limits& limits) {
  if (settings.history_seconds() <= static_cast<double>(limits.history_seconds))
    return absl::OkStatus();
  return AtField(
      "history_seconds",
      PastLimit(absl::StrCat("may be at most ", limits.history_seconds),
                "history-seconds"));
}

}  // namespace physd::server
