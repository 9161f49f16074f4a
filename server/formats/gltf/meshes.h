#ifndef PHYSD_SERVER_FORMATS_GLTF_MESHES_H_
#define PHYSD_SERVER_FORMATS_GLTF_MESHES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "server/formats/gltf/accessors.h"
#include "server/formats/gltf/json.h"
#include "server/formats/gltf/nodes.h"

namespace physd::gltf {

// Points and lines add vertices, which count towards a hull, and no indices.
struct Triangles {
  std::vector<glm::dvec3> vertices;
  std::vector<uint32_t> indices;
};

// Turns meshes into triangles, with morph weights and skins as the file poses
// them.
class MeshReader {
 public:
  MeshReader(Field root, const NodeTree& tree, Accessors& accessors);

  Triangles ReadMesh(size_t mesh);
  // In the node's own space.
  Triangles ReadNode(size_t node, bool with_descendants);

 private:
  struct Instance;

  void AddNode(const Node& node, const glm::dmat4& transform,
               const Node& origin, Triangles& triangles);
  void AddMesh(const Field& mesh, const Instance& instance,
               Triangles& triangles);
  std::vector<double> ReadMorphed(const Field& primitive, const Field& weights);
  std::vector<glm::dmat4> ReadSkin(const Field& skin, const Node& origin);
  void Deform(const Field& attributes, const std::vector<glm::dmat4>& bones,
              std::span<glm::dvec3> vertices);
  void AddIndices(const Field& primitive, size_t first_vertex,
                  Triangles& triangles);

  Field root_;
  const NodeTree& tree_;
  Accessors& accessors_;
};

// Whether all the points lie in one plane, so that they have no solid hull.
bool AreCoplanar(const std::vector<glm::dvec3>& points);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_MESHES_H_
