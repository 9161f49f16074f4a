#include "server/scene/gltf/implicit_shapes.h"

#include <algorithm>

#include "server/scene/gltf/messages.h"

namespace physd::gltf {
namespace {

// Stands for infinity where a plane has to be made of triangles. Metres.
constexpr double kWidePlaneSize = 2000;

struct Radii {
  double top;
  double bottom;
};

Radii ReadRadii(const Field& json, const Dialect& dialect) {
  const double both = json["radius"].Positive(dialect == kKhr ? 0.25 : 0.5);
  const Radii radii = {json["radiusTop"].NonNegative(both),
                       json["radiusBottom"].NonNegative(both)};
  if (radii.top == 0 && radii.bottom == 0) {
    json.Fail("radiusTop or radiusBottom must be more than zero");
  }
  return radii;
}

void ReadBox(const Field& json, v1::Shape& shape) {
  const glm::dvec3 size = ReadVector(json["size"], glm::dvec3(1));
  if (std::min({size.x, size.y, size.z}) <= 0) {
    json["size"].Fail("each side must be more than zero");
  }
  Write(size / 2.0, shape.mutable_box()->mutable_half_extents());
}

void ReadCapsule(const Field& json, const Dialect& dialect, v1::Shape& shape) {
  const auto [top, bottom] = ReadRadii(json, dialect);
  // With one `radius`, as Godot writes it, the height includes both caps.
  const double height =
      dialect == kOmi && json["radius"]
          ? std::max(json["height"].Positive(2) - top - bottom, 0.0)
          : json["height"].NonNegative(dialect == kKhr ? 0.5 : 1);
  if (top == bottom) {
    shape.mutable_capsule()->set_radius(top);
    shape.mutable_capsule()->set_half_height(height / 2);
    return;
  }
  shape.mutable_tapered_capsule()->set_top_radius(top);
  shape.mutable_tapered_capsule()->set_bottom_radius(bottom);
  shape.mutable_tapered_capsule()->set_half_height(height / 2);
}

void ReadCylinder(const Field& json, const Dialect& dialect, v1::Shape& shape) {
  const auto [top, bottom] = ReadRadii(json, dialect);
  const double height = json["height"].Positive(dialect == kKhr ? 0.5 : 2);
  if (top == bottom) {
    shape.mutable_cylinder()->set_radius(top);
    shape.mutable_cylinder()->set_half_height(height / 2);
    return;
  }
  shape.mutable_cone()->set_top_radius(top);
  shape.mutable_cone()->set_radius(bottom);
  shape.mutable_cone()->set_half_height(height / 2);
}

void ReadPlane(const Field& json, v1::Shape& shape) {
  if (!json["sizeX"] && !json["sizeZ"] && !json["doubleSided"].Boolean()) {
    shape.mutable_plane();
    return;
  }
  if (!json["sizeX"] || !json["sizeZ"]) {
    json.Warn(
        "only a one-sided plane with no size is endless; this one ends "
        "1 km from its centre");
  }
  const double x = json["sizeX"].Positive(kWidePlaneSize) / 2;
  const double z = json["sizeZ"].Positive(kWidePlaneSize) / 2;
  v1::TriangleMesh& mesh = *shape.mutable_triangle_mesh();
  for (double coordinate : {-x, 0., -z, -x, 0., z, x, 0., z, x, 0., -z}) {
    mesh.add_packed_vertices(static_cast<float>(coordinate));
  }
  for (int index : {0, 1, 2, 0, 2, 3}) mesh.add_indices(index);
}

}  // namespace

std::optional<v1::Shape> ReadImplicitShape(const Field& json,
                                           const Dialect& dialect) {
  const std::string_view type = json["type"].Required().Text();
  v1::Shape shape;
  if (type == "sphere") {
    shape.mutable_sphere()->set_radius(json[type]["radius"].Positive(0.5));
  } else if (type == "box") {
    ReadBox(json[type], shape);
  } else if (type == "capsule") {
    ReadCapsule(json[type], dialect, shape);
  } else if (type == "cylinder") {
    ReadCylinder(json[type], dialect, shape);
  } else if (type == "plane") {
    ReadPlane(json[type], shape);
  } else {
    json.Warn("colliders of the unknown type " + Quoted(type) + " are skipped");
    return std::nullopt;
  }
  return shape;
}

}  // namespace physd::gltf
