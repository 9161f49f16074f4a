#include "server/sim/shape_store.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/arena.h"
#include "physd/v1/shape.pb.h"
#include "server/base/errors.h"
#include "server/codec/vector_messages.h"

namespace physd::server {

namespace {

using PointList = google::protobuf::RepeatedPtrField<v1::Vector3>;
using PackedList = google::protobuf::RepeatedField<float>;

std::vector<Vector3> ReadPoints(const PointList& points,
                                const PackedList& packed = {}) {
  std::vector<Vector3> result;
  result.reserve(points.size() + packed.size() / 3);
  for (const v1::Vector3& point : points) result.push_back(Read(point));
  for (int i = 0; i + 2 < packed.size(); i += 3) {
    result.push_back({packed[i], packed[i + 1], packed[i + 2]});
  }
  return result;
}

absl::Status CheckPacking(const char* field, const PointList& points,
                          const PackedList& packed) {
  if (!points.empty() && !packed.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(field, ": cannot be given beside the unpacked list"));
  }
  if (packed.size() % 3 != 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        field, ": must come in threes, but has ", packed.size(), " entries"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Geometry> ReadKind(const v1::ConvexHull& hull) {
  PHYSD_RETURN_IF_ERROR(CheckPacking("convex_hull.packed_points", hull.points(),
                                     hull.packed_points()));
  return ConvexHull{ReadPoints(hull.points(), hull.packed_points())};
}

absl::StatusOr<Geometry> ReadKind(const v1::TriangleMesh& mesh) {
  PHYSD_RETURN_IF_ERROR(CheckPacking("triangle_mesh.packed_vertices",
                                     mesh.vertices(), mesh.packed_vertices()));
  return TriangleMesh{ReadPoints(mesh.vertices(), mesh.packed_vertices()),
                      {mesh.indices().begin(), mesh.indices().end()}};
}

absl::StatusOr<Geometry> ReadGeometry(const v1::Shape& shape) {
  switch (shape.kind_case()) {
    case v1::Shape::kSphere:
      return Sphere{shape.sphere().radius()};
    case v1::Shape::kBox:
      return Box{Read(shape.box().half_extents())};
    case v1::Shape::kCapsule:
      return Capsule{shape.capsule().radius(), shape.capsule().half_height()};
    case v1::Shape::kTaperedCapsule:
      return TaperedCapsule{shape.tapered_capsule().top_radius(),
                            shape.tapered_capsule().bottom_radius(),
                            shape.tapered_capsule().half_height()};
    case v1::Shape::kCylinder:
      return Cylinder{shape.cylinder().radius(), shape.cylinder().radius(),
                      shape.cylinder().half_height()};
    case v1::Shape::kCone:
      return Cylinder{shape.cone().top_radius(), shape.cone().radius(),
                      shape.cone().half_height()};
    case v1::Shape::kConvexHull:
      return ReadKind(shape.convex_hull());
    case v1::Shape::kPlane:
      return Plane();
    case v1::Shape::kTriangleMesh:
      return ReadKind(shape.triangle_mesh());
    case v1::Shape::kHeightField:
      return HeightField{shape.height_field().columns(),
                         shape.height_field().rows(),
                         {shape.height_field().heights().begin(),
                          shape.height_field().heights().end()}};
    case v1::Shape::kPolyline:
      return Polyline{ReadPoints(shape.polyline().points()),
                      shape.polyline().closed()};
    case v1::Shape::KIND_NOT_SET:
      break;
  }
  return absl::InvalidArgumentError(
      "kind: is required, such as sphere, box or triangle_mesh");
}

// The engine has one kind for cylinders and cones, with two radii.
absl::Status Respell(const absl::Status& status, const v1::Shape& shape) {
  if (shape.has_cone()) {
    return {status.code(), absl::StrReplaceAll(status.message(),
                                               {{"cylinder", "cone"},
                                                {"bottom_radius", "radius"}})};
  }
  if (shape.has_cylinder()) {
    return {status.code(), absl::StrReplaceAll(status.message(),
                                               {{"top_radius", "radius"},
                                                {"it or bottom_radius ", ""}})};
  }
  return status;
}

std::string KindOf(const v1::Shape& shape) {
  const auto* field =
      v1::Shape::descriptor()->FindFieldByNumber(shape.kind_case());
  return field == nullptr ? "kind" : std::string(field->name());
}

absl::StatusOr<Shape> BuildShape(const StoredBytes& encoded,
                                 const ShapeOptions& options,
                                 const Limits& limits) {
  google::protobuf::Arena arena;
  auto& message = *google::protobuf::Arena::CreateMessage<v1::Shape>(&arena);
  encoded.ParseInto(message);
  const absl::StatusOr<Reservation> memory =
      limits.Reserve(KindOf(message), BuildCost(message).Bytes(options.scale));
  if (!memory.ok()) return memory.status();
  const absl::StatusOr<Geometry> geometry = ReadGeometry(message);
  if (!geometry.ok()) return geometry.status();
  absl::StatusOr<Shape> shape = Shape::Create(*geometry, options);
  if (!shape.ok()) return Respell(shape.status(), message);
  encoded.LeaveHeightsTo(*shape);
  return shape;
}

bool IsFinal(const ShapeStore::Built& built) {
  return built != nullptr && !absl::IsResourceExhausted(built->status());
}

size_t ElementBytes(const v1::Shape& shape) {
  const v1::TriangleMesh& mesh = shape.triangle_mesh();
  const v1::ConvexHull& hull = shape.convex_hull();
  return size_t{50} * mesh.indices_size() + size_t{140} * mesh.vertices_size() +
         size_t{45} * mesh.packed_vertices_size() +
         size_t{24} * shape.height_field().heights_size() +
         size_t{320} * shape.polyline().points_size() +
         size_t{1200} * hull.points_size() +
         size_t{400} * hull.packed_points_size();
}

}  // namespace

BuildCost::BuildCost(const v1::Shape& shape)
    : element_bytes_(ElementBytes(shape)), is_box_(shape.has_box()) {}

size_t BuildCost::Bytes(const Vector3& scale) const {
  const bool uneven = scale.x != scale.y || scale.x != scale.z;
  return element_bytes_ + (uneven && !is_box_ ? size_t{32} << 10 : 0);
}

// For every kind of shape, the time roughly follows the memory that is filled.
double BuildCost::Seconds(const Vector3& scale) const {
  constexpr double kSecondsPerShape = 2e-6;
  constexpr double kSecondsPerByte = 8e-9;
  return kSecondsPerShape + kSecondsPerByte * static_cast<double>(Bytes(scale));
}

ShapeStore::Encoded ShapeStore::Intern(std::string bytes) {
  const size_t hash = absl::Hash<std::string>()(bytes);
  std::unique_lock lock(mutex_);
  Encoded known = encoded_.Find(hash);
  if (known != nullptr) {
    lock.unlock();
    if (known->Equals(bytes)) return known;
    lock.lock();
  }
  auto added = std::make_shared<const StoredBytes>(std::move(bytes));
  encoded_.Set(hash, added);
  return added;
}

ShapeStore::Built ShapeStore::FindAny(const Encoded& encoded,
                                      const ShapeOptions& options) const {
  const std::lock_guard lock(mutex_);
  return built_.Find({encoded.get(), options.planar, KeyOf(options.scale)});
}

ShapeStore::Built ShapeStore::Find(const Encoded& encoded,
                                   const ShapeOptions& options) const {
  Built known = FindAny(encoded, options);
  return IsFinal(known) ? known : nullptr;
}

ShapeStore::Built ShapeStore::Build(const Encoded& encoded,
                                    const ShapeOptions& options,
                                    const Limits& limits) {
  Built known = FindAny(encoded, options);
  return known != nullptr ? known : BuildAgain(encoded, options, limits);
}

// Two worlds may build a shape at the same time, and then both keep the first.
ShapeStore::Built ShapeStore::BuildAgain(const Encoded& encoded,
                                         const ShapeOptions& options,
                                         const Limits& limits) {
  if (Built known = Find(encoded, options)) return known;
  ++build_count_;
  // It holds the bytes, so that no others can get their address.
  const auto both =
      std::make_shared<const std::pair<absl::StatusOr<Shape>, Encoded>>(
          BuildShape(*encoded, options, limits), encoded);
  const Key key(encoded.get(), options.planar, KeyOf(options.scale));
  const std::lock_guard lock(mutex_);
  if (Built first = built_.Find(key); IsFinal(first)) return first;
  Built built(both, &both->first);
  built_.Set(key, built);
  return built;
}

size_t ShapeStore::size() const {
  const std::lock_guard lock(mutex_);
  return built_.size();
}

}  // namespace physd::server
