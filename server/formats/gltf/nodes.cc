#include "server/formats/gltf/nodes.h"

#include <array>

#include "glm/gtc/type_ptr.hpp"

namespace physd::gltf {
namespace {

constexpr size_t kMaxNodes = 1'000'000;
// The range of positions in a world. It also keeps products of scales finite.
constexpr double kMaxMatrixEntry = 1e9;

// Sets `to_parent`, and returns the rotation that the author gave.
glm::dquat ReadLocalTransform(Node& node) {
  if (const Field matrix = node.json["matrix"]) {
    std::array<double, 16> numbers = {};
    matrix.ReadNumbers(numbers);
    node.to_parent = glm::make_mat4(numbers.data());
    if (glm::determinant(glm::dmat3(node.to_parent)) <= 0) {
      return Decompose(node.to_parent, kNoRotation).placement.rotation;
    }
    return glm::normalize(glm::quat_cast(
        glm::dmat3(glm::normalize(glm::dvec3(node.to_parent[0])),
                   glm::normalize(glm::dvec3(node.to_parent[1])),
                   glm::normalize(glm::dvec3(node.to_parent[2])))));
  }
  const glm::dquat rotation = ReadRotation(node.json["rotation"]);
  const glm::dvec3 scale = ReadVector(node.json["scale"], glm::dvec3(1));
  node.to_parent = glm::mat4_cast(rotation);
  for (int i = 0; i < 3; ++i) node.to_parent[i] *= scale[i];
  node.to_parent[3] = glm::dvec4(ReadVector(node.json["translation"]), 1);
  return rotation;
}

void Place(Node& node, const Node* parent) {
  glm::dquat rotation = ReadLocalTransform(node);
  node.to_world = node.to_parent;
  if (parent != nullptr) {
    node.to_world = parent->to_world * node.to_parent;
    rotation = parent->world.placement.rotation * rotation;
    node.in_scene |= parent->in_scene;
  }
  for (int i = 0; i < 4; ++i) {
    if (!(glm::length(node.to_world[i]) <= kMaxMatrixEntry)) {
      node.json.Fail("its translation or scale in the world is beyond 1e9");
    }
  }
  node.world = Decompose(node.to_world, rotation);
}

void LinkChildren(const Field& array, std::vector<Node>& nodes) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    const NodeScope scope(nodes, i);
    for (const Field& reference : nodes[i].json["children"].Elements()) {
      const std::optional<size_t> child = reference.IndexInto(array);
      if (!child) continue;
      if (nodes[*child].parent) {
        return reference.Fail("that node already has a parent");
      }
      nodes[*child].parent = i;
      nodes[i].children.push_back(*child);
    }
  }
}

void MarkSceneRoots(const Field& root, std::vector<Node>& nodes) {
  const Field scene = root["scene"] ? root["scene"].LookUp(root["scenes"])
                                    : root["scenes"].At(0);
  if (!scene) {
    for (Node& node : nodes) node.in_scene = true;
  }
  for (const Field& reference : scene["nodes"].Elements()) {
    if (const auto index = reference.IndexInto(root["nodes"])) {
      nodes[*index].in_scene = true;
    }
  }
}

}  // namespace

NodeScope::NodeScope(const std::vector<Node>& nodes, size_t index)
    : report_(nodes[index].json.report()) {
  const Node& node = nodes[index];
  report_.subject() = {node.json.Name(),
                       node.parent ? nodes[*node.parent].json.Name() : ""};
}

NodeTree ReadNodes(const Field& root) {
  NodeTree tree;
  const Field array = root["nodes"];
  if (array.size() > kMaxNodes) {
    array.Fail("there are more than the limit of 1000000");
    return tree;
  }
  for (size_t i = 0; i < array.size(); ++i) {
    tree.nodes.push_back({.json = array.At(i)});
  }
  LinkChildren(array, tree.nodes);
  MarkSceneRoots(root, tree.nodes);

  for (size_t i = 0; i < tree.nodes.size(); ++i) {
    if (!tree.nodes[i].parent) tree.order.push_back(i);
  }
  for (size_t next = 0; next < tree.order.size(); ++next) {
    const NodeScope scope(tree.nodes, tree.order[next]);
    Node& node = tree.nodes[tree.order[next]];
    Place(node, node.parent ? &tree.nodes[*node.parent] : nullptr);
    tree.order.insert(tree.order.end(), node.children.begin(),
                      node.children.end());
  }
  if (tree.order.size() < tree.nodes.size()) {
    array.Fail("a node is its own ancestor");
  }
  return tree;
}

}  // namespace physd::gltf
