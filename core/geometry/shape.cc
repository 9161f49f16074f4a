// Builds a ShapeData from checked geometry, with the scale baked in.
#include "physd/shape.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/field_checks.h"
#include "core/base/tolerances.h"
#include "core/geometry/geometry_checks.h"
#include "core/geometry/rounding.h"
#include "core/geometry/shape_data.h"
#include "core/math/rotation.h"

namespace physd {

namespace internal {
namespace {

bool Alike(double a, double b) { return std::abs(a - b) <= 1e-4 * a; }

// The radius of the largest ball about the centre that fits in the shape.
float DepthOfCenter(const Convex& convex) {
  const Vec3 size = convex.size;
  const float middle = (size.x() + size.z()) / 2;
  if (convex.kind == ConvexKind::kTaperedCapsule) return convex.radius + middle;
  if (convex.kind != ConvexKind::kCylinder) return convex.inner_radius;
  const float slant = (size.x() - size.z()) / (2 * size.y());
  return std::min(size.y(), middle / std::sqrt(1 + Square(slant)));
}

// The bounds less the inner radius, shrunk until no face is much nearer to it
// than that radius.
void FindSpine(ShapeData& data) {
  const Convex& convex = data.convex;
  data.spine_reach = convex.radius;
  data.outer_radius = data.SpinReach(convex.center) + convex.radius;
  if (convex.kind == ConvexKind::kSegment) data.spine = {0, convex.size.y(), 0};
  if (convex.polytope == nullptr || convex.radius > 0) return;
  const Vec3 most = max(
      min(data.bounds.high - convex.center, convex.center - data.bounds.low) -
          Vec3(convex.inner_radius),
      Vec3(0));
  float share = 1;
  for (const Polytope::Face& face : convex.polytope->faces()) {
    const float room = face.offset - dot(face.normal, convex.center) -
                       0.9F * convex.inner_radius;
    share = std::min(share, room / dot(abs(face.normal), most));
  }
  data.spine = most * share;
  for (const Vec3 vertex : convex.polytope->vertices())
    data.spine_reach = std::max(
        data.spine_reach,
        length(max(abs(vertex - convex.center) - data.spine, Vec3(0))));
}

// A height field encloses nothing, so a point of its middle will do.
InnerPoint InnerPointOf(const Mesh& mesh, Vec3 center) {
  const HeightGrid* grid = mesh.grid();
  if (grid == nullptr) return FindInnerPoint(mesh, center);
  return {grid->Vertex(grid->layout().columns / 2, grid->layout().rows / 2)};
}

// Sets what follows from its mesh.
void FinishMesh(ShapeData& data) {
  const Mesh& mesh = *data.mesh;
  data.kind = ShapeKind::kMesh;
  data.bounds = mesh.bounds();
  data.moments = MomentsOf(mesh, data.convex.planar);
  data.inner = InnerPointOf(mesh, data.moments.Center());
  const Vec3 half = data.bounds.half_extents();
  data.convex.inner_radius =
      std::max(MinComponent(half), MaxComponent(half) / 10);
}

// Each call returns what is wrong with the geometry, or null.
class ShapeBuilder {
 public:
  ShapeBuilder(const ShapeOptions& options, ShapeData& data)
      : scale_(ToDouble(options.scale)), data_(data), convex_(data.convex) {
    convex_.planar = options.planar;
    if (options.planar) scale_.z = 0;
  }

  const char* operator()(const Sphere& sphere) {
    return (*this)(TaperedCapsule{sphere.radius, sphere.radius, 0});
  }

  const char* operator()(const Capsule& capsule) {
    return (*this)(
        TaperedCapsule{capsule.radius, capsule.radius, capsule.half_height});
  }

  const char* operator()(const Box& box) {
    const char* problem = SharpBox(ToDouble(box.half_extents));
    return problem != nullptr ? problem : Round(box.radius);
  }

  const char* operator()(const TaperedCapsule& capsule) {
    const double taper = capsule.top_radius - capsule.bottom_radius;
    if (!IsRoundAboutY() || !Alike(std::abs(scale_.x), std::abs(scale_.y))) {
      std::vector<DVec3> points;
      AddSphere(capsule.top_radius, capsule.half_height, points);
      AddSphere(capsule.bottom_radius, -capsule.half_height, points);
      return Approximate(std::move(points));
    }
    SetProfile(capsule.top_radius, capsule.half_height, capsule.bottom_radius);
    Vec3& size = convex_.size;
    convex_.inner_radius = std::max(size.x(), size.z());
    if (std::abs(taper) >= 2 * capsule.half_height) return LoneSphere();
    convex_.radius = std::min(size.x(), size.z());
    size -= Vec3(convex_.radius, 0, convex_.radius);
    convex_.kind =
        taper == 0 ? ConvexKind::kSegment : ConvexKind::kTaperedCapsule;
    convex_.corners = {Vec3(0, size.y(), 0), Vec3(0, -size.y(), 0),
                       Vec3(0, -size.y(), 0)};
    return FinishConvex();
  }

  const char* operator()(const Cylinder& cylinder) {
    if (!IsRoundAboutY()) {
      std::vector<DVec3> points;
      AddRing(cylinder.top_radius, cylinder.half_height, 32, points);
      AddRing(cylinder.bottom_radius, -cylinder.half_height, 32, points);
      return Approximate(std::move(points));
    }
    SetProfile(cylinder.top_radius, cylinder.half_height,
               cylinder.bottom_radius);
    convex_.kind = ConvexKind::kCylinder;
    convex_.inner_radius =
        std::min(convex_.size.y(), (convex_.size.x() + convex_.size.z()) / 2);
    return FinishConvex();
  }

  const char* operator()(const ConvexHull& hull) {
    std::vector<DVec3> points(hull.points.size());
    std::ranges::transform(hull.points, points.begin(), ToDouble);
    const char* problem = Hull(std::move(points));
    return problem != nullptr ? problem : Round(hull.radius);
  }

  const char* operator()(const Plane& /*plane*/) {
    constexpr float kFar = 4 * kLargestCoordinate;
    data_.kind = ShapeKind::kPlane;
    data_.plane_side = scale_.y < 0 ? -1 : 1;
    data_.bounds = Bounds::Around({0, -data_.plane_side * kFar, 0}, Vec3(kFar));
    convex_.inner_radius = kFar;
    return nullptr;
  }

  const char* operator()(const TriangleMesh& mesh) {
    std::vector<IndexedMesh::Element> triangles(mesh.indices.size() / 3);
    for (size_t i = 0; i < mesh.indices.size(); ++i) {
      triangles[i / 3][i % 3] = mesh.indices[i];
    }
    return FinishIndexed(mesh.vertices, std::move(triangles), mesh.materials);
  }

  const char* operator()(const HeightField& field) {
    data_.mesh.emplace(HeightGrid(field, scale_));
    FinishMesh(data_);
    return nullptr;
  }

  const char* operator()(const Polyline& line) {
    const auto count = static_cast<uint32_t>(line.points.size());
    std::vector<IndexedMesh::Element> segments;
    for (uint32_t i = 0; i < (line.closed ? count : count - 1); ++i) {
      segments.push_back({i, (i + 1) % count, (i + 1) % count});
    }
    return FinishIndexed(line.points, std::move(segments), line.materials);
  }

 private:
  const char* SharpBox(const DVec3& half) {
    if (convex_.planar)
      return Hull({half, -half, {half.x, -half.y, 0}, {-half.x, half.y, 0}});
    convex_.kind = ConvexKind::kBox;
    convex_.size = half * abs(scale_);
    convex_.inner_radius = MinComponent(convex_.size);
    convex_.polytope = &data_.polytope.emplace(Polytope::FromBox(convex_.size));
    return FinishConvex();
  }

  // A rounded box counts as a general polytope, so that what is written for
  // boxes needs no radius.
  const char* Round(double unscaled_radius) {
    if (unscaled_radius == 0) return nullptr;
    const DVec3 factors = abs(scale_);
    const float radius =
        unscaled_radius * std::min({factors.x, factors.y,
                                    convex_.planar ? factors.x : factors.z});
    if (!(radius < 0.999F * convex_.inner_radius)) return kTooRound;
    std::optional<Polytope> core =
        convex_.kind == ConvexKind::kBox
            ? Polytope::FromBox(convex_.size - Vec3(radius))
            : Shrink(*data_.polytope, convex_.center, radius, convex_.planar);
    if (!core) return kTooRound;
    data_.moments =
        RoundedMoments(data_.moments, *core, radius, convex_.planar);
    *data_.polytope = *std::move(core);
    convex_.kind = ConvexKind::kPolytope;
    convex_.radius = radius;
    data_.bounds = convex_.GetBounds();
    return nullptr;
  }

  bool IsRoundAboutY() const {
    return convex_.planar || Alike(std::abs(scale_.x), std::abs(scale_.z));
  }

  void SetProfile(double top, double half_height, double bottom) {
    if (scale_.y < 0) std::swap(top, bottom);
    convex_.size =
        abs(DVec3(top * scale_.x, half_height * scale_.y, bottom * scale_.x));
  }

  // When one sphere holds the other, it is all that there is.
  const char* LoneSphere() {
    const Vec3 size = std::exchange(convex_.size, Vec3(0));
    convex_.kind = ConvexKind::kPoint;
    convex_.radius = std::max(size.x(), size.z());
    convex_.corners.fill({0, size.x() > size.z() ? size.y() : -size.y(), 0});
    data_.bounds = convex_.GetBounds();
    convex_.center = convex_.corners[0];
    data_.moments = MomentsOf(convex_).Transformed(DMat3(1), convex_.center);
    return nullptr;
  }

  static void AddRing(double radius, double y, int count,
                      std::vector<DVec3>& points) {
    for (int i = 0; i < count; ++i) {
      const Quat turn = RotationFromVector(DVec3(0, 2 * kPi * i / count, 0));
      const DVec3 out = turn * Vec3(1, 0, 0);
      points.emplace_back(radius * out.x, y, radius * out.z);
    }
  }

  void AddSphere(double radius, double y, std::vector<DVec3>& points) const {
    const int rings = convex_.planar ? 16 : 8;
    for (int i = 0; i <= rings; ++i) {
      const DVec3 out =
          RotationFromVector(DVec3(0, 0, kPi * i / rings)) * Vec3(0, 1, 0);
      AddRing(radius * out.x, y + radius * out.y, convex_.planar ? 2 : 16,
              points);
    }
  }

  const char* Approximate(std::vector<DVec3> points) {
    data_.approximated = true;
    return Hull(std::move(points));
  }

  const char* Hull(std::vector<DVec3> points) {
    for (DVec3& point : points) point *= scale_;
    data_.polytope = Polytope::FromPoints(points, convex_.planar);
    if (!data_.polytope) return kFlat;
    convex_.kind = ConvexKind::kPolytope;
    convex_.polytope = &*data_.polytope;
    FinishConvex();
    convex_.inner_radius = kHuge;
    for (const Polytope::Face& face : convex_.polytope->faces()) {
      convex_.inner_radius = std::min(
          convex_.inner_radius, face.offset - dot(face.normal, convex_.center));
    }
    const float width = MaxComponent(data_.bounds.half_extents());
    return convex_.inner_radius > 1e-6F * width ? nullptr : kFlat;
  }

  const char* FinishConvex() {
    data_.bounds = convex_.GetBounds();
    data_.moments = MomentsOf(convex_);
    convex_.center = data_.moments.Center();
    return nullptr;
  }

  std::vector<Vec3> Scaled(const std::vector<Vector3>& points) const {
    std::vector<Vec3> scaled;
    scaled.reserve(points.size());
    for (const Vector3& p : points) scaled.emplace_back(scale_ * ToDouble(p));
    return scaled;
  }

  // A hole is an element with no area, which keeps its index and is never
  // found.
  const char* FinishIndexed(const std::vector<Vector3>& points,
                            std::vector<IndexedMesh::Element> elements,
                            const std::vector<uint8_t>& materials) {
    for (size_t i = 0; i < materials.size(); ++i) {
      if (materials[i] == kHole) elements[i].fill(elements[i][0]);
    }
    const Mesh& mesh = data_.mesh.emplace(
        IndexedMesh(Scaled(points), std::move(elements), convex_.planar),
        materials);
    if (mesh.bounds().empty())
      return convex_.planar ? "has no length" : "has no area";
    FinishMesh(data_);
    return nullptr;
  }

  static constexpr const char* kTooRound =
      "is too thin for its radius, which must be less than the distance from "
      "its centre to any face";
  static constexpr const char* kFlat =
      "is flat: its points enclose no volume (in a planar world, no area)";

  DVec3 scale_;
  ShapeData& data_;
  Convex& convex_;
};

}  // namespace
}  // namespace internal

absl::StatusOr<Shape> Shape::Create(const Geometry& geometry,
                                    const ShapeOptions& options) {
  if (absl::Status status = internal::CheckGeometry(geometry, options);
      !status.ok()) {
    return status;
  }
  auto data = std::make_shared<internal::ShapeData>();
  if (const char* problem =
          std::visit(internal::ShapeBuilder(options, *data), geometry)) {
    return internal::FieldChecks()
        .Require(internal::FieldName(geometry), false, problem)
        .status();
  }
  if (!data->mesh)
    data->inner = {data->convex.center, internal::DepthOfCenter(data->convex)};
  if (data->kind == internal::ShapeKind::kConvex) internal::FindSpine(*data);
  return Shape(std::move(data));
}

bool Shape::approximated() const { return data_ && data_->approximated; }

bool Shape::has_materials() const { return data_ && data_->HasMaterials(); }

std::optional<GridLayout> Shape::grid_layout() const {
  if (!data_ || !data_->mesh || data_->mesh->grid() == nullptr)
    return std::nullopt;
  return data_->mesh->grid()->layout();
}

std::vector<float> Shape::Heights(const GridRectangle& samples) const {
  return data_->mesh->grid()->Heights(samples);
}

std::vector<uint8_t> Shape::Materials(const GridRectangle& cells) const {
  return data_->mesh->grid()->Materials(cells);
}

absl::StatusOr<Shape> Shape::Edited(const HeightFieldEdit& edit) const {
  if (absl::Status status = internal::CheckEdit(grid_layout(), edit);
      !status.ok())
    return status;
  internal::HeightGrid grid = *data_->mesh->grid();
  grid.Apply(edit);
  auto data = std::make_shared<internal::ShapeData>();
  data->mesh.emplace(std::move(grid));
  internal::FinishMesh(*data);
  return Shape(std::move(data));
}

}  // namespace physd
