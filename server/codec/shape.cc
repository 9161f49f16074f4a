#include "server/codec/shape.h"

#include <string>
#include <vector>

#include "server/base/errors.h"
#include "server/codec/vectors.h"

namespace physd::server {
namespace {

using PointList = google::protobuf::RepeatedPtrField<v1::Vector3>;
using PackedList = google::protobuf::RepeatedField<float>;

std::vector<uint8_t> ReadBytes(const std::string& bytes) {
  return {bytes.begin(), bytes.end()};
}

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
    return InvalidField(field, "cannot be given beside the unpacked list");
  }
  if (packed.size() % 3 != 0) {
    return InvalidField(field, "must come in threes, but has ", packed.size(),
                        " entries");
  }
  return absl::OkStatus();
}

absl::StatusOr<Geometry> ReadKind(const v1::ConvexHull& hull) {
  PHYSD_RETURN_IF_ERROR(CheckPacking("convex_hull.packed_points", hull.points(),
                                     hull.packed_points()));
  return ConvexHull{ReadPoints(hull.points(), hull.packed_points()),
                    hull.radius()};
}

absl::StatusOr<Geometry> ReadKind(const v1::TriangleMesh& mesh) {
  PHYSD_RETURN_IF_ERROR(CheckPacking("triangle_mesh.packed_vertices",
                                     mesh.vertices(), mesh.packed_vertices()));
  return TriangleMesh{ReadPoints(mesh.vertices(), mesh.packed_vertices()),
                      {mesh.indices().begin(), mesh.indices().end()},
                      ReadBytes(mesh.materials())};
}

absl::StatusOr<Geometry> ReadGeometry(const v1::Shape& shape) {
  switch (shape.kind_case()) {
    case v1::Shape::kSphere:
      return Sphere{shape.sphere().radius()};
    case v1::Shape::kBox:
      return Box{Read(shape.box().half_extents()), shape.box().radius()};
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
                          shape.height_field().heights().end()},
                         ReadBytes(shape.height_field().materials())};
    case v1::Shape::kPolyline:
      return Polyline{ReadPoints(shape.polyline().points()),
                      shape.polyline().closed(),
                      ReadBytes(shape.polyline().materials())};
    case v1::Shape::KIND_NOT_SET:
      break;
  }
  return InvalidField("kind",
                      "is required, such as sphere, box or triangle_mesh");
}

// The engine has one kind for cylinders and cones, with a top and a bottom
// radius. It blames a top radius that is in its range only if both are too
// small.
absl::Status FromCylinderCheck(const absl::Status& status,
                               const Cylinder& shape, bool cone) {
  if (!IsInField(status, "cylinder")) return status;
  const char* kind = cone ? "cone" : "cylinder";
  const std::string field = FieldOf(status);
  absl::Status inner = field == "cylinder" ? WithoutField(status)
                                           : OutOfField("cylinder", status);
  if (field == "cylinder.top_radius" && shape.top_radius >= 0 &&
      shape.top_radius <= 1) {
    inner = cone ? InvalidField("top_radius", "it or radius must be positive")
                 : InvalidField("radius", "must be positive");
  } else if (field ==
             (cone ? "cylinder.bottom_radius" : "cylinder.top_radius")) {
    inner = AtField("radius", WithoutField(status));
  }
  return InField(kind, inner);
}

}  // namespace

HeightFieldEdit Read(const v1::HeightFieldEdit& message) {
  return {{message.column(), message.row(), message.columns(), message.rows()},
          {message.heights().begin(), message.heights().end()},
          ReadBytes(message.materials())};
}

void Write(const HeightFieldEdit& edit, v1::HeightFieldEdit* message) {
  message->set_column(edit.area.column);
  message->set_row(edit.area.row);
  message->set_columns(edit.area.columns);
  message->set_rows(edit.area.rows);
  message->mutable_heights()->Add(edit.heights.begin(), edit.heights.end());
  message->mutable_materials()->assign(edit.materials.begin(),
                                       edit.materials.end());
}

absl::StatusOr<Shape> ReadShape(const v1::Shape& message,
                                const ShapeOptions& options) {
  const absl::StatusOr<Geometry> geometry = ReadGeometry(message);
  if (!geometry.ok()) return geometry.status();
  absl::StatusOr<Shape> shape = Shape::Create(*geometry, options);
  const auto* cylinder = std::get_if<Cylinder>(&*geometry);
  if (shape.ok() || cylinder == nullptr) return shape;
  return FromCylinderCheck(shape.status(), *cylinder, message.has_cone());
}

}  // namespace physd::server
