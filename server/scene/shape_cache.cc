#include "server/scene/shape_cache.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/scene/errors.h"
#include "server/scene/vector_messages.h"

namespace physd::scene {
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

absl::StatusOr<Shape> BuildShape(const ShapeSource& source,
                                 const ShapeOptions& options) {
  google::protobuf::Arena arena;
  auto& message = *google::protobuf::Arena::CreateMessage<v1::Shape>(&arena);
  message.ParseFromString(source.encoded);
  const absl::StatusOr<Geometry> geometry = ReadGeometry(message);
  if (!geometry.ok()) return geometry.status();
  absl::StatusOr<Shape> shape = Shape::Create(*geometry, options);
  if (!shape.ok()) return Respell(shape.status(), message);
  return shape;
}

}  // namespace

std::shared_ptr<const ShapeSource> ShapeCache::Intern(
    const v1::Shape& message) {
  ForgetUnused();
  std::string encoded = message.SerializeAsString();
  auto& entry = sources_[absl::Hash<std::string>()(encoded)];
  std::shared_ptr<const ShapeSource> source = entry.lock();
  if (source == nullptr || source->encoded != encoded) {
    source = std::make_shared<ShapeSource>(
        ShapeSource{.encoded = std::move(encoded)});
    entry = source;
  }
  return source;
}

absl::StatusOr<std::shared_ptr<const PreparedShape>> ShapeCache::Prepare(
    const std::shared_ptr<const ShapeSource>& source, const Vector3& scale) {
  const std::tuple key(source.get(), scale.x, scale.y, scale.z);
  if (const auto entry = prepared_.find(key); entry != prepared_.end()) {
    if (auto prepared = entry->second.lock()) return prepared;
  }
  absl::StatusOr<Shape> shape = BuildShape(*source, {scale, planar_});
  if (!shape.ok()) return shape.status();
  auto prepared = std::make_shared<const PreparedShape>(
      PreparedShape{source, scale, *std::move(shape)});
  ForgetUnused();
  prepared_[key] = prepared;
  largest_source_bytes_ =
      std::max(largest_source_bytes_, source->encoded.size());
  return prepared;
}

// Runs each time the tables have doubled, so its cost per entry is constant.
void ShapeCache::ForgetUnused() {
  if (sources_.size() + prepared_.size() < next_cleaning_) return;
  const auto unused = [](const auto& entry) { return entry.second.expired(); };
  absl::erase_if(sources_, unused);
  absl::erase_if(prepared_, unused);
  next_cleaning_ = 2 * (sources_.size() + prepared_.size()) + 16;
}

}  // namespace physd::scene
