// Tells Godot's files from others, and works out what its exporter leaves out.
#ifndef PHYSD_SERVER_FORMATS_GLTF_GODOT_H_
#define PHYSD_SERVER_FORMATS_GLTF_GODOT_H_

#include <cstddef>
#include <map>
#include <optional>

#include "absl/functional/function_ref.h"
#include "server/formats/gltf/json.h"
#include "server/formats/gltf/nodes.h"

namespace physd::gltf {

bool IsFromGodot(const Field& root);

// Godot 4.6 writes `"trigger": null` for each shape of an Area3D, though it
// does add the shape to the file. This maps each such node to its shape, or to
// nothing if the file does not settle which that is.
std::map<size_t, std::optional<size_t>> FindLostTriggerShapes(
    const Field& root, const NodeTree& tree);

// omi-godot writes no `connectedNode` if that node comes after the joint's in
// the file, and has the same pose. This finds such nodes again.
class LostJointEnds {
 public:
  explicit LostJointEnds(const NodeTree& tree);

  // The first of them that `accept` takes.
  std::optional<size_t> Find(size_t joint,
                             absl::FunctionRef<bool(size_t)> accept) const;

 private:
  const NodeTree& tree_;
  // By their distance along a slanted line, on which few nodes coincide.
  std::multimap<double, size_t> nodes_;
};

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_GODOT_H_
