#include "server/formats/gltf/geometry.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/formats/gltf/implicit_shapes.h"
#include "server/formats/gltf/messages.h"

namespace physd::gltf {
namespace {

using PackedPoints = google::protobuf::RepeatedField<float>;

void Pack(const std::vector<glm::dvec3>& points, PackedPoints* packed) {
  packed->Reserve(static_cast<int>(3 * points.size()));
  for (const glm::vec3 point : points) {
    for (int i = 0; i < 3; ++i) packed->Add(point[i]);
  }
}

std::vector<glm::dvec3> Unpack(const PackedPoints& packed) {
  std::vector<glm::dvec3> points;
  for (int i = 0; i < packed.size(); i += 3) {
    points.emplace_back(packed[i], packed[i + 1], packed[i + 2]);
  }
  return points;
}

// A mesh repeats a point for each face that meets there, which matters only
// when the points pass the engine's limit.
std::optional<v1::Shape> ToHull(std::vector<glm::dvec3> points,
                                const Field& source) {
  constexpr size_t kMostPoints = 100'000;
  if (points.size() > kMostPoints) {
    std::ranges::sort(points, {}, [](const glm::dvec3& point) {
      return std::tuple(point.x, point.y, point.z);
    });
    points.erase(std::unique(points.begin(), points.end()), points.end());
  }
  if (points.size() > kMostPoints) {
    source.Fail(
        "has more than the limit of 100000 points for a convex hull; give the "
        "object a simpler mesh, or make its collider a mesh");
    return std::nullopt;
  }
  v1::Shape shape;
  Pack(points, shape.mutable_convex_hull()->mutable_packed_points());
  return shape;
}

bool HasArea(const Triangles& triangles) {
  // The sine of a corner's angle. The engine drops triangles below a tenth of
  // it.
  constexpr double kLeastSine = 1e-5;
  const auto& [vertices, indices] = triangles;
  for (size_t i = 0; i < indices.size(); i += 3) {
    const glm::dvec3 first = vertices[indices[i + 1]] - vertices[indices[i]];
    const glm::dvec3 second = vertices[indices[i + 2]] - vertices[indices[i]];
    if (glm::length(glm::cross(first, second)) >
        kLeastSine * glm::length(first) * glm::length(second)) {
      return true;
    }
  }
  return false;
}

std::optional<v1::Shape> ToShape(const Triangles& triangles, bool convex,
                                 const Field& source) {
  if (convex && !AreCoplanar(triangles.vertices)) {
    return ToHull(triangles.vertices, source);
  }
  if (!HasArea(triangles)) {
    source.Warn("has no triangles with any area, so its colliders are skipped");
    return std::nullopt;
  }
  if (convex) source.Warn("is flat, so its triangles stand in for its hull");
  v1::Shape shape;
  v1::TriangleMesh& mesh = *shape.mutable_triangle_mesh();
  Pack(triangles.vertices, mesh.mutable_packed_vertices());
  mesh.mutable_indices()->Add(triangles.indices.begin(),
                              triangles.indices.end());
  return shape;
}

Triangles BoxTriangles(const v1::Vector3& half) {
  Triangles box;
  for (int i = 0; i < 8; ++i) {
    box.vertices.emplace_back(i & 1 ? half.x() : -half.x(),
                              i & 2 ? half.y() : -half.y(),
                              i & 4 ? half.z() : -half.z());
  }
  box.indices = {0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
                 2, 6, 7, 2, 7, 3, 0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5};
  return box;
}

// The corners of a shape that has them.
std::optional<Triangles> CornersOf(const v1::Shape& shape) {
  if (shape.has_box()) return BoxTriangles(shape.box().half_extents());
  if (shape.has_convex_hull()) {
    return Triangles{Unpack(shape.convex_hull().packed_points())};
  }
  if (!shape.has_triangle_mesh()) return std::nullopt;
  const v1::TriangleMesh& mesh = shape.triangle_mesh();
  return Triangles{Unpack(mesh.packed_vertices()),
                   {mesh.indices().begin(), mesh.indices().end()}};
}

// Makes factors equal that differ only by an exporter's rounding, so that a
// sphere stays a sphere.
glm::dvec3 Snapped(glm::dvec3 scale) {
  const auto snap = [](double& factor, double size) {
    if (std::abs(std::abs(factor) - size) < 1e-5 * size) {
      factor = std::copysign(size, factor);
    }
  };
  for (int i = 0; i < 3; ++i) {
    snap(scale[i], 1);
    for (int j = 0; j < i; ++j) snap(scale[i], std::abs(scale[j]));
  }
  return scale;
}

// The engine refuses a hull that is flat once scaled, so a hull that is scaled
// very unevenly has to be looked at afresh.
bool MayFlattenHull(const v1::Shape& shape, const Transform& world) {
  const glm::dvec3 scale = glm::abs(world.scale());
  return shape.has_convex_hull() &&
         std::min({scale.x, scale.y, scale.z}) <
             1e-3 * std::max({scale.x, scale.y, scale.z});
}

// A hull has no triangles to stand in for it, so an axis that `stretch` would
// flatten is scaled to 1 mm instead, or more if the hull is very wide.
glm::dmat3 KeepingThickness(glm::dmat3 stretch,
                            const std::vector<glm::dvec3>& hull,
                            const Field& node) {
  glm::dvec3 low = hull.front();
  glm::dvec3 high = low;
  for (const glm::dvec3& point : hull) {
    low = glm::min(low, point);
    high = glm::max(high, point);
  }
  const glm::dvec3 size = high - low;
  const double least = 1e-4 * glm::length(stretch * size);
  for (int i = 0; i < 3; ++i) {
    if (size[i] == 0 || std::abs(stretch[i][i]) * size[i] > least) continue;
    stretch[i][i] = std::max(0.001, least) / size[i];
    node.Warn("is scaled flat, so its hull is given a little thickness");
  }
  return stretch;
}

}  // namespace

GeometryReader::GeometryReader(const Field& root, const NodeTree& tree,
                               Accessors& accessors, v1::Scene& scene)
    : root_(root),
      tree_(tree),
      accessors_(accessors),
      meshes_(root, tree, accessors),
      scene_(scene) {}

std::optional<v1::Collider> GeometryReader::Read(const Field& json,
                                                 const Dialect& dialect,
                                                 const Node& node) {
  // OMI, and KHR's early drafts, name the shape directly.
  const Field geometry = json["geometry"] ? json["geometry"] : json;
  const bool convex = geometry["convexHull"].Boolean();
  const Field shape = geometry["shape"];
  Transform world = node.world;
  std::optional<v1::Collider> collider;
  if (shape.Number(-1) != -1) {
    const auto index =
        shape.IndexInto(root_.Extension(dialect.shapes)["shapes"]);
    if (index) collider = FromShape(*index, dialect);
    // KHR takes the scale of an implicit shape without its sign.
    if (dialect == kKhr) world = world.Unmirrored();
  } else if (geometry["mesh"]) {
    collider = FromMesh(geometry["mesh"], convex);
  } else if (const auto index = geometry["node"].IndexInto(root_["nodes"])) {
    collider = FromNode(*index, /*with_descendants=*/true, convex);
  } else {
    // Blender writes this for an object that has no faces.
    json.Warn("has no shape or mesh, so it is skipped");
  }
  if (!collider) return std::nullopt;
  return Stretch(*std::move(collider), world, node.json);
}

std::optional<v1::Collider> GeometryReader::ReadOmiShape(size_t shape,
                                                         const Node& node) {
  auto collider = FromShape(shape, kOmi);
  if (!collider) return std::nullopt;
  return Stretch(*std::move(collider), node.world, node.json);
}

std::optional<v1::Collider> GeometryReader::ReadVisible(size_t node) {
  auto collider = FromNode(node, /*with_descendants=*/false, /*convex=*/false);
  if (!collider) return std::nullopt;
  return Stretch(*std::move(collider), tree_.nodes[node].world,
                 tree_.nodes[node].json);
}

std::optional<v1::Collider> GeometryReader::FromShape(size_t index,
                                                      const Dialect& dialect) {
  const Field json = root_.Extension(dialect.shapes)["shapes"].At(index);
  if (!json.Required()) return std::nullopt;
  const std::string_view type = json["type"].Text();
  if (type == "convex" || type == "trimesh") {
    const Field mesh = json[type]["mesh"];
    if (mesh.Number(-1) != -1) return FromMesh(mesh, type == "convex");
    json.Warn("has no mesh, so its collider is skipped");
    return std::nullopt;
  }
  const std::string name =
      absl::StrCat(std::string(dialect.shapes), "/", index);
  auto collider =
      Share(name, json, [&] { return ReadImplicitShape(json, dialect); });
  if (collider && type == "plane" && !json[type]["doubleSided"].Boolean() &&
      !scene_.shapes().at(name).has_plane()) {
    collider->mutable_one_way_normal()->set_y(1);
  }
  return collider;
}

std::optional<v1::Collider> GeometryReader::FromMesh(const Field& reference,
                                                     bool convex) {
  const auto index = reference.IndexInto(root_["meshes"]);
  if (!index) return std::nullopt;
  const Field json = root_["meshes"].At(*index);
  return Share(absl::StrCat("meshes/", *index, convex ? "/hull" : ""), json,
               [&] { return ToShape(meshes_.ReadMesh(*index), convex, json); });
}

std::optional<v1::Collider> GeometryReader::FromNode(size_t index,
                                                     bool with_descendants,
                                                     bool convex) {
  const Node& node = tree_.nodes[index];
  if (node.json["mesh"] && !node.json["weights"] && !node.json["skin"] &&
      (!with_descendants || node.children.empty())) {
    return FromMesh(node.json["mesh"], convex);
  }
  return Share(absl::StrCat("nodes/", index, convex ? "/hull" : ""), node.json,
               [&] {
                 return ToShape(meshes_.ReadNode(index, with_descendants),
                                convex, node.json);
               });
}

std::optional<v1::Collider> GeometryReader::Share(
    const std::string& name, const Field& source,
    absl::FunctionRef<std::optional<v1::Shape>()> make) {
  if (tried_names_.insert(name).second) {
    if (auto shape = make()) (*scene_.mutable_shapes())[name].Swap(&*shape);
  } else if (!scene_.shapes().contains(name)) {
    source.Warn("is skipped for this collider too");
  }
  if (!scene_.shapes().contains(name)) return std::nullopt;
  v1::Collider collider;
  collider.set_shape_name(name);
  return collider;
}

// A collider's scale cannot shear or flatten, so those go into a copy of the
// shape's corners.
std::optional<v1::Collider> GeometryReader::Stretch(v1::Collider collider,
                                                    const Transform& world,
                                                    const Field& node) {
  if (world.stretch == glm::dmat3(0)) {
    node.Warn("has a scale of zero, so its collider is skipped");
    return std::nullopt;
  }
  const v1::Shape& shape = scene_.shapes().at(collider.shape_name());
  if (world.sheared() || world.flattened() || MayFlattenHull(shape, world)) {
    if (std::optional<Triangles> corners = CornersOf(shape)) {
      const size_t size =
          3 * corners->vertices.size() + corners->indices.size();
      if (!accessors_.Spend(size, node)) return std::nullopt;
      const glm::dmat3 stretch =
          shape.has_convex_hull()
              ? KeepingThickness(world.stretch, corners->vertices, node)
              : world.stretch;
      for (glm::dvec3& point : corners->vertices) point = stretch * point;
      auto copy = ToShape(*corners, !shape.has_triangle_mesh(), node);
      if (!copy) return std::nullopt;
      collider.mutable_shape()->Swap(&*copy);
      return collider;
    }
    if (world.flattened()) {
      node.Warn("is scaled flat, so its collider is skipped");
      return std::nullopt;
    }
    node.Warn(
        "is sheared by an ancestor's scale, which its collider "
        "does not follow");
  }
  const glm::dvec3 scale = Snapped(world.scale());
  if (scale != glm::dvec3(1)) Write(scale, collider.mutable_scale());
  if (std::optional<v1::Shape> thick = Thickened(shape, scale)) {
    node.Warn("has a shape with no thickness, which is made 1 mm thick");
    collider.mutable_shape()->Swap(&*thick);
  }
  return collider;
}

}  // namespace physd::gltf
