#include "server/formats/gltf/godot.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "server/formats/gltf/dialect.h"

namespace physd::gltf {
namespace {

bool HasNullTrigger(const Field& physics) {
  const std::vector<std::string> keys = physics.Keys();
  return !physics["trigger"] && std::ranges::count(keys, "trigger") > 0;
}

double DistanceAlongSlant(const Node& node) {
  return glm::dot(node.world.placement.position,
                  glm::dvec3(0.5377, 0.7193, 0.4398));
}

}  // namespace

bool IsFromGodot(const Field& root) {
  const auto is_godots = [](const Field& extension) {
    return extension.Text().starts_with("GODOT_");
  };
  return root["asset"]["generator"].Text().starts_with("Godot") ||
         std::ranges::any_of(root["extensionsUsed"].Elements(), is_godots);
}

// Godot lists each distinct shape once, in the order of the nodes that first
// use them. So the shapes that colliders skip over belong to the triggers in
// between. If there are fewer such shapes than triggers, some trigger repeats
// a shape, and nothing tells which.
std::map<size_t, std::optional<size_t>> FindLostTriggerShapes(
    const Field& root, const NodeTree& tree) {
  std::map<size_t, std::optional<size_t>> shapes;
  std::vector<size_t> triggers;
  size_t first_unseen = 0;
  const auto settle_shapes_before = [&](size_t end) {
    const bool one_each = end - first_unseen == triggers.size();
    for (size_t i = 0; i < triggers.size(); ++i) {
      shapes[triggers[i]] =
          one_each ? std::optional(first_unseen + i) : std::nullopt;
    }
    triggers.clear();
  };
  const Field array = root.Extension(kOmi.shapes)["shapes"];
  for (size_t index = 0; index < tree.nodes.size(); ++index) {
    const NodeScope scope(tree.nodes, index);
    const Field physics = tree.nodes[index].json.Extension(kOmi.bodies);
    if (HasNullTrigger(physics)) triggers.push_back(index);
    const Field reference = physics["collider"]["shape"];
    if (reference.Number(-1) == -1) continue;
    const std::optional<size_t> shape = reference.IndexInto(array);
    if (!shape || *shape < first_unseen) continue;
    settle_shapes_before(*shape);
    first_unseen = *shape + 1;
  }
  settle_shapes_before(array.size());
  if (array.size() == 1) {
    for (auto& [node, shape] : shapes) shape = 0;
  }
  return shapes;
}

LostJointEnds::LostJointEnds(const NodeTree& tree) : tree_(tree) {
  for (size_t index = 0; index < tree.nodes.size(); ++index) {
    const Node& node = tree.nodes[index];
    if (node.in_scene && !node.json.Extension(kOmi.joints)) {
      nodes_.emplace(DistanceAlongSlant(node), index);
    }
  }
}

std::optional<size_t> LostJointEnds::Find(
    size_t joint, absl::FunctionRef<bool(size_t)> accept) const {
  // It keeps the time linear for a file whose nodes all lie in one place.
  constexpr int kMostCandidates = 256;
  const Placement& wanted = tree_.nodes[joint].world.placement;
  // Godot takes coordinates as equal within 1e-5 of their size, or of a metre.
  const double tolerance = 2e-5 * (1 + glm::length(wanted.position));
  const double middle = DistanceAlongSlant(tree_.nodes[joint]);
  auto entry = nodes_.lower_bound(middle - tolerance);
  const auto end = nodes_.upper_bound(middle + tolerance);
  std::optional<size_t> found;
  for (int i = 0; i < kMostCandidates && entry != end; ++i, ++entry) {
    const size_t index = entry->second;
    const Placement& other = tree_.nodes[index].world.placement;
    if (index > joint && index < found.value_or(SIZE_MAX) &&
        glm::distance(other.position, wanted.position) <= tolerance &&
        std::abs(glm::dot(other.rotation, wanted.rotation)) > 1 - 1e-8 &&
        accept(index)) {
      found = index;
    }
  }
  return found;
}

}  // namespace physd::gltf
