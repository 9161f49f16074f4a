#ifndef PHYSD_SERVER_FORMATS_GLTF_GEOMETRY_H_
#define PHYSD_SERVER_FORMATS_GLTF_GEOMETRY_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "physd/v1/scene.pb.h"
#include "server/formats/gltf/accessors.h"
#include "server/formats/gltf/dialect.h"
#include "server/formats/gltf/meshes.h"
#include "server/formats/gltf/nodes.h"

namespace physd::gltf {

// Makes colliders that have a shape and a scale, and nothing else yet. Shapes
// go into the scene once each, named after their place in the file. Where the
// result is empty, a warning or an error has said why.
class GeometryReader {
 public:
  GeometryReader(const Field& root, const NodeTree& tree, Accessors& accessors,
                 v1::Scene& scene);

  // `json` is a collider or trigger of `node`.
  std::optional<v1::Collider> Read(const Field& json, const Dialect& dialect,
                                   const Node& node);
  // For a node whose index into OMI's shapes is known from elsewhere.
  std::optional<v1::Collider> ReadOmiShape(size_t shape, const Node& node);
  // The node's own visible mesh.
  std::optional<v1::Collider> ReadVisible(size_t node);

 private:
  std::optional<v1::Collider> FromShape(size_t index, const Dialect& dialect);
  std::optional<v1::Collider> FromMesh(const Field& reference, bool convex);
  std::optional<v1::Collider> FromNode(size_t index, bool with_descendants,
                                       bool convex);
  std::optional<v1::Collider> Share(
      const std::string& name, const Field& source,
      absl::FunctionRef<std::optional<v1::Shape>()> make);
  std::optional<v1::Collider> Stretch(v1::Collider collider,
                                      const Transform& world,
                                      const Field& node);

  Field root_;
  const NodeTree& tree_;
  Accessors& accessors_;
  MeshReader meshes_;
  v1::Scene& scene_;
  absl::flat_hash_set<std::string> tried_names_;
};

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_GEOMETRY_H_
