#include "core/geometry/geometry_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <variant>

#include "absl/strings/str_cat.h"
#include "core/base/field_checks.h"

namespace physd::internal {
namespace {

constexpr double kSmallest = 1e-6;
constexpr double kLargest = 1e7;
constexpr size_t kMostHullPoints = 100'000;
constexpr size_t kMostElements = 16'000'000;

void CheckHeights(const std::vector<float>& heights, FieldChecks& checks) {
  const auto stray = std::ranges::find_if(
      heights, [](float height) { return !(std::abs(height) <= kLargest); });
  if (stray == heights.end()) return;
  checks.Range(absl::StrCat("heights[", stray - heights.begin(), "]"), *stray,
               -kLargest, kLargest);
}

// A side of a rectangle must lie within the `size` samples or cells of the
// field.
void CheckSpan(const char* field, uint64_t first, uint64_t count, uint64_t size,
               const char* unit, FieldChecks& checks) {
  checks.Range(field, static_cast<double>(count), 1, kMostElements)
      .Require(
          field, first + count <= size,
          absl::StrCat("would end at ", first + count, ", but the field has ",
                       size, " ", field, " of ", unit));
}

class GeometryChecks {
 public:
  explicit GeometryChecks(bool planar) : planar_(planar) {}

  void operator()(const Sphere& sphere) {
    checks_.Range("radius", sphere.radius, kSmallest, kLargest);
  }

  void operator()(const Box& box) {
    Vector3 half = box.half_extents;
    if (planar_ && half.z == 0) half.z = 1;
    checks_.Range("half_extents", half, kSmallest, kLargest)
        .Range("radius", box.radius, 0, kLargest);
  }

  void operator()(const Capsule& capsule) {
    checks_.Range("radius", capsule.radius, kSmallest, kLargest)
        .Range("half_height", capsule.half_height, 0, kLargest);
  }

  void operator()(const TaperedCapsule& capsule) { Tapered(capsule, 0); }
  void operator()(const Cylinder& cylinder) { Tapered(cylinder, kSmallest); }

  void operator()(const ConvexHull& hull) {
    Points("points", hull.points, planar_ ? 3 : 4, kMostHullPoints);
    checks_.Range("radius", hull.radius, 0, kLargest);
  }

  void operator()(const Plane& /*plane*/) {}

  void operator()(const TriangleMesh& mesh) {
    Points("vertices", mesh.vertices, 3, 3 * kMostElements);
    Count("indices", mesh.indices.size(), 3, 3 * kMostElements);
    checks_.Require("indices", mesh.indices.size() % 3 == 0,
                    "must come in threes");
    Materials(mesh.materials, mesh.indices.size() / 3, "triangle");
    const auto stray = std::ranges::find_if(mesh.indices, [&](uint32_t index) {
      return index >= mesh.vertices.size();
    });
    if (stray == mesh.indices.end()) return;
    checks_.Require(absl::StrCat("indices[", stray - mesh.indices.begin(), "]"),
                    false,
                    absl::StrCat("is ", *stray, ", but there are only ",
                                 mesh.vertices.size(), " vertices"));
  }

  void operator()(const HeightField& field) {
    const size_t samples = size_t{field.columns} * field.rows;
    Count("heights", field.heights.size(), 4, kMostElements / 2);
    checks_.Range("columns", field.columns, 2, kMostElements)
        .Range("rows", field.rows, 2, kMostElements)
        .Require("heights", field.heights.size() == samples,
                 absl::StrCat("needs rows x columns = ", samples,
                              " entries, but has ", field.heights.size()));
    Materials(field.materials, samples + 1 - field.columns - field.rows,
              "cell");
    CheckHeights(field.heights, checks_);
  }

  void operator()(const Polyline& line) {
    Points("points", line.points, 2, kMostElements);
    Materials(line.materials, line.points.size() - (line.closed ? 0 : 1),
              "segment");
  }

  const absl::Status& status() const { return checks_.status(); }

 private:
  template <typename Round>
  void Tapered(const Round& shape, double least_height) {
    checks_.Range("top_radius", shape.top_radius, 0, kLargest)
        .Range("bottom_radius", shape.bottom_radius, 0, kLargest)
        .Require("top_radius",
                 std::max(shape.top_radius, shape.bottom_radius) >= kSmallest,
                 "it or bottom_radius must be positive")
        .Range("half_height", shape.half_height, least_height, kLargest);
  }

  void Materials(const std::vector<uint8_t>& materials, size_t count,
                 const char* element) {
    checks_.Require(
        "materials", materials.empty() || materials.size() == count,
        absl::StrCat("needs none, or one for each ", element, ", which is ",
                     count, ", but has ", materials.size()));
  }

  void Count(const char* field, size_t count, size_t least, size_t most) {
    checks_.Require(field, count >= least && count <= most,
                    absl::StrCat("needs ", least, " to ", most,
                                 " entries, but has ", count));
  }

  void Points(const char* field, std::span<const Vector3> points, size_t least,
              size_t most) {
    Count(field, points.size(), least, most);
    const auto stray = std::ranges::find_if(points, [](const Vector3& p) {
      return !(std::abs(p.x) <= kLargest && std::abs(p.y) <= kLargest &&
               std::abs(p.z) <= kLargest);
    });
    if (stray == points.end()) return;
    checks_.Range(absl::StrCat(field, "[", stray - points.begin(), "]"), *stray,
                  -kLargest, kLargest);
  }

  bool planar_;
  FieldChecks checks_;
};

template <typename... Kinds>
bool IsAnyOf(const Geometry& geometry) {
  return (std::holds_alternative<Kinds>(geometry) || ...);
}

}  // namespace

const char* FieldName(const Geometry& geometry) {
  constexpr std::array<const char*, std::variant_size_v<Geometry>> kNames = {
      "sphere",      "box",   "capsule",       "tapered_capsule", "cylinder",
      "convex_hull", "plane", "triangle_mesh", "height_field",    "polyline"};
  return kNames[geometry.index()];
}

absl::Status CheckEdit(const std::optional<GridLayout>& layout,
                       const HeightFieldEdit& edit) {
  FieldChecks checks;
  if (!layout)
    return checks.Require("id", false, "is not of a height field").status();
  const GridRectangle& area = edit.area;
  const uint32_t less = edit.materials.empty() ? 0 : 1;
  const char* unit = less == 0 ? "samples" : "cells";
  CheckSpan("columns", area.column, area.columns, layout->columns - less, unit,
            checks);
  CheckSpan("rows", area.row, area.rows, layout->rows - less, unit, checks);
  const size_t count = size_t{area.columns} * area.rows;
  for (const auto& [field, given] :
       {std::pair("heights", edit.heights.size()),
        std::pair("materials", edit.materials.size())})
    checks.Require(field, given == 0 || given == count,
                   absl::StrCat("needs none, or rows x columns = ", count,
                                " entries, but has ", given));
  checks.Require("heights", !edit.heights.empty() || !edit.materials.empty(),
                 "it or materials is required");
  CheckHeights(edit.heights, checks);
  return checks.status();
}

absl::Status CheckGeometry(const Geometry& geometry,
                           const ShapeOptions& options) {
  const bool solid_only =
      IsAnyOf<TaperedCapsule, Cylinder, TriangleMesh, HeightField>(geometry);
  const Vector3 factors = {
      std::abs(options.scale.x), std::abs(options.scale.y),
      options.planar && options.scale.z == 0 ? 1 : std::abs(options.scale.z)};
  GeometryChecks fields(options.planar);
  std::visit(fields, geometry);
  return FieldChecks()
      .Require(FieldName(geometry), !(options.planar && solid_only),
               "cannot be used in a planar world")
      .Require(FieldName(geometry),
               options.planar || !IsAnyOf<Polyline>(geometry),
               "can be used only in a planar world")
      .Nested(FieldName(geometry), fields.status())
      .Range("scale", factors, 1e-6, 1e6)
      .status();
}

}  // namespace physd::internal
