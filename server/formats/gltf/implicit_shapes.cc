#include "server/formats/gltf/implicit_shapes.h"

#include <algorithm>

#include "server/formats/gltf/messages.h"

namespace physd::gltf {
namespace {

// Stands for infinity where a plane has to be made of triangles. Metres.
constexpr double kWidePlaneSize = 2000;

// The least radius or half side that the engine takes.
constexpr double kLeastHalfSize = 1e-6;
// What takes the place of a smaller one: metres in the world, after scaling.
constexpr double kThickenedHalfSize = 0.0005;

struct Radii {
  double top;
  double bottom;
};

Radii ReadRadii(const Field& json, const Dialect& dialect) {
  const double both = json["radius"].NonNegative(dialect == kKhr ? 0.25 : 0.5);
  return {json["radiusTop"].NonNegative(both),
          json["radiusBottom"].NonNegative(both)};
}

void ReadBox(const Field& json, v1::Shape& shape) {
  const glm::dvec3 size = ReadVector(json["size"], glm::dvec3(1));
  if (std::min({size.x, size.y, size.z}) < 0) {
    json["size"].Fail("each side must be zero or more");
  }
  Write(size / 2.0, shape.mutable_box()->mutable_half_extents());
}

// Between the centres of the caps.
double ReadCapsuleHeight(const Field& json, const Dialect& dialect,
                         const Radii& radii) {
  const double caps = radii.top + radii.bottom;
  // With one `radius`, as Godot writes it, the height includes both caps.
  if (dialect == kOmi && json["radius"]) {
    return std::max(json["height"].NonNegative(2) - caps, 0.0);
  }
  // Blender writes the object's height less the caps, which is negative if the
  // object is wider than it is tall. For a ball it is zero, but for rounding.
  const double height = json["height"].Number(dialect == kKhr ? 0.5 : 1);
  if (height < -1e-5 * caps) {
    json["height"].Warn(
        "is negative, as for an object that is wider than it is tall, so the "
        "capsule is a sphere");
  }
  return std::max(height, 0.0);
}

void ReadCapsule(const Field& json, const Dialect& dialect, v1::Shape& shape) {
  const auto [top, bottom] = ReadRadii(json, dialect);
  const double height = ReadCapsuleHeight(json, dialect, {top, bottom});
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
  const double height = json["height"].NonNegative(dialect == kKhr ? 0.5 : 2);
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
    shape.mutable_sphere()->set_radius(json[type]["radius"].NonNegative(0.5));
  } else if (type == "box") {
    ReadBox(json[type], shape);
  } else if (type == "capsule") {
    ReadCapsule(json[type], dialect, shape);
  } else if (type == "cylinder") {
    ReadCylinder(json[type], dialect, shape);
  } else if (type == "plane") {
    ReadPlane(json[type], shape);
  } else if (type.empty()) {
    json.Warn(
        "has no type, so its colliders are skipped. Godot writes that for a "
        "world boundary, a height map or a separation ray; use a box or a "
        "concave polygon instead");
    return std::nullopt;
  } else {
    json.Warn("colliders of the unknown type " + Quoted(type) + " are skipped");
    return std::nullopt;
  }
  return shape;
}

std::optional<v1::Shape> Thickened(const v1::Shape& flat, glm::dvec3 scale) {
  if (flat.has_convex_hull() || flat.has_triangle_mesh()) return std::nullopt;
  bool changed = false;
  const auto thicken = [&changed](double half, double factor) {
    if (half >= kLeastHalfSize) return half;
    changed = true;
    return std::max(kThickenedHalfSize / factor, kLeastHalfSize);
  };
  scale = glm::abs(scale);
  const double across = std::max(scale.x, scale.z);
  v1::Shape shape = flat;
  if (shape.has_box()) {
    v1::Vector3& half = *shape.mutable_box()->mutable_half_extents();
    Write(glm::dvec3(thicken(half.x(), scale.x), thicken(half.y(), scale.y),
                     thicken(half.z(), scale.z)),
          &half);
  } else if (shape.has_sphere()) {
    shape.mutable_sphere()->set_radius(thicken(flat.sphere().radius(), across));
  } else if (shape.has_capsule()) {
    shape.mutable_capsule()->set_radius(
        thicken(flat.capsule().radius(), across));
  } else if (shape.has_cylinder()) {
    auto& cylinder = *shape.mutable_cylinder();
    cylinder.set_radius(thicken(cylinder.radius(), across));
    cylinder.set_half_height(thicken(cylinder.half_height(), scale.y));
  } else if (shape.has_cone()) {
    auto& cone = *shape.mutable_cone();
    if (cone.top_radius() < kLeastHalfSize) {
      cone.set_radius(thicken(cone.radius(), across));
    }
    cone.set_half_height(thicken(cone.half_height(), scale.y));
  } else if (shape.has_tapered_capsule() &&
             shape.tapered_capsule().top_radius() < kLeastHalfSize) {
    auto& capsule = *shape.mutable_tapered_capsule();
    capsule.set_bottom_radius(thicken(capsule.bottom_radius(), across));
  }
  return changed ? std::optional(shape) : std::nullopt;
}

}  // namespace physd::gltf
