#ifndef PHYSD_SERVER_FORMATS_GLTF_NODES_H_
#define PHYSD_SERVER_FORMATS_GLTF_NODES_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "server/formats/gltf/json.h"
#include "server/formats/gltf/transform.h"

namespace physd::gltf {

inline constexpr size_t kMaxNameBytes = 256;

struct Node {
  Field json;
  std::optional<size_t> parent;
  std::vector<size_t> children;
  // Nodes outside the scene may still lend their meshes to colliders.
  bool in_scene = false;
  glm::dmat4 to_parent{1};
  glm::dmat4 to_world{1};
  Transform world;
};

struct NodeTree {
  std::vector<Node> nodes;
  // Every node's index, parents before their children.
  std::vector<size_t> order;
};

// While it lives, every error and warning names this node, also one about a
// shape, a mesh or a material that is read for it.
class NodeScope {
 public:
  NodeScope(const std::vector<Node>& nodes, size_t index);
  NodeScope(const NodeScope&) = delete;
  NodeScope& operator=(const NodeScope&) = delete;
  ~NodeScope() { report_.subject() = {}; }

 private:
  Report& report_;
};

// Fails unless the nodes form a forest. The result is then not to be used.
NodeTree ReadNodes(const Field& root);

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_NODES_H_
