// Geometry, and the immutable Shape that colliders and worlds share.
#ifndef PHYSD_SHAPE_H_
#define PHYSD_SHAPE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "physd/vector.h"

namespace physd {

// A disc in a planar world.
struct Sphere {
  double radius = 0;
};

// A rectangle in a planar world, where z is ignored.
struct Box {
  Vector3 half_extents;
  // Rounds its edges, within the same size. The least factor of a scale
  // applies.
  double radius = 0;
};

// Along y. `half_height` is half the distance between the spheres' centres.
struct Capsule {
  double radius = 0;
  double half_height = 0;
};

// The hull of two spheres on the y axis, one of which may be a point. 3D only.
struct TaperedCapsule {
  double top_radius = 0;
  double bottom_radius = 0;
  double half_height = 0;
};

// Along y. One zero radius makes a cone. 3D only.
struct Cylinder {
  double top_radius = 0;
  double bottom_radius = 0;
  double half_height = 0;
};

// A polygon in a planar world, where z is ignored.
struct ConvexHull {
  std::vector<Vector3> points;
  // As for a box.
  double radius = 0;
};

// Solid everywhere below y = 0. It has no mass.
struct Plane {};

// A mesh's `materials` are empty, or a number for each of its elements: the
// place in ColliderDefinition::materials, or this.
inline constexpr uint8_t kHole = 255;

// Three indices a triangle. Both sides collide. 3D only.
struct TriangleMesh {
  std::vector<Vector3> vertices;
  std::vector<uint32_t> indices;
  std::vector<uint8_t> materials;
};

// Sample (column, row) lies at x = column, y = heights[row * columns + column],
// z = row; use the scale to size it. Cell i holds triangles 2i and 2i + 1.
// 3D only.
struct HeightField {
  uint32_t columns = 0;
  uint32_t rows = 0;
  std::vector<float> heights;
  // By cell, row after row.
  std::vector<uint8_t> materials;
};

// Samples of a height field, or the cells that start at them.
struct GridRectangle {
  uint32_t column = 0;
  uint32_t row = 0;
  uint32_t columns = 0;
  uint32_t rows = 0;

  auto operator<=>(const GridRectangle&) const = default;
};

// Each list is empty, or fills the rectangle row after row.
struct HeightFieldEdit {
  GridRectangle area;
  std::vector<float> heights;
  // A field that had none starts from zero everywhere.
  std::vector<uint8_t> materials;
};

// A height field's size.
struct GridLayout {
  uint32_t columns = 0;
  uint32_t rows = 0;
  bool has_materials = false;
};

// A chain of segments, of which both sides collide. Planar only.
struct Polyline {
  std::vector<Vector3> points;
  bool closed = false;
  std::vector<uint8_t> materials;
};

using Geometry =
    std::variant<Sphere, Box, Capsule, TaperedCapsule, Cylinder, ConvexHull,
                 Plane, TriangleMesh, HeightField, Polyline>;

struct ShapeOptions {
  // Along the shape's own axes. A negative factor mirrors.
  Vector3 scale = {1, 1, 1};
  // Must match the settings of the world that uses the shape.
  bool planar = false;
};

namespace internal {
class ShapeData;
}  // namespace internal

// A cheap handle to prepared geometry. Safe to share between threads.
class Shape {
 public:
  // Fails with INVALID_ARGUMENT and a message that starts with the field's
  // path, such as "sphere.radius: ..." or "scale.x: ...".
  static absl::StatusOr<Shape> Create(const Geometry& geometry,
                                      const ShapeOptions& options = {});

  // No shape. A collider that holds it is refused.
  Shape() = default;

  explicit operator bool() const { return data_ != nullptr; }

  // True if a round shape was scaled unevenly, so a hull stands in for it.
  bool approximated() const;

  // Whether its elements have numbers for materials.
  bool has_materials() const;

  // Absent unless it is a height field.
  std::optional<GridLayout> grid_layout() const;

  // These give a part of a height field exactly as it was given, so that the
  // caller need not keep its own. The area must lie within the field.
  std::vector<float> Heights(const GridRectangle& samples) const;
  std::vector<uint8_t> Materials(const GridRectangle& cells) const;

  // A height field with a rectangle rewritten. The two share all other rows, so
  // the cost follows the rows that the edit is in.
  absl::StatusOr<Shape> Edited(const HeightFieldEdit& edit) const;

  // For the engine's own use.
  const internal::ShapeData& data() const { return *data_; }

  bool operator==(const Shape&) const = default;

 private:
  explicit Shape(std::shared_ptr<const internal::ShapeData> data)
      : data_(std::move(data)) {}

  std::shared_ptr<const internal::ShapeData> data_;
};

}  // namespace physd

#endif  // PHYSD_SHAPE_H_
