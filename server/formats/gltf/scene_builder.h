#ifndef PHYSD_SERVER_FORMATS_GLTF_SCENE_BUILDER_H_
#define PHYSD_SERVER_FORMATS_GLTF_SCENE_BUILDER_H_

#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "physd/v1/scene.pb.h"
#include "server/formats/gltf/geometry.h"
#include "server/formats/gltf/godot.h"
#include "server/formats/gltf/nodes.h"
#include "server/formats/gltf/surfaces.h"

namespace physd::gltf {

bool HasPhysics(const Node& node);

// Decides which nodes become bodies, and which body each collider and joint
// frame belongs to. An id is a node's index plus one.
class SceneBuilder {
 public:
  SceneBuilder(const Field& root, const NodeTree& tree, Accessors& accessors);

  v1::Scene FromPhysics() &&;
  v1::Scene FromVisibleMeshes() &&;

 private:
  // What a node takes from itself or its nearest ancestors, as node indices.
  struct Owners {
    std::optional<size_t> motion;
    // With no motion above: a collider with no shape, which makes one static
    // body of the colliders below it.
    std::optional<size_t> group;
    // With no motion above: the static body that a joint here holds on to.
    std::optional<size_t> fixture;
    // The compound trigger that lists this node.
    std::optional<size_t> compound;
  };

  void AddNode(size_t index);
  void AddCollider(size_t index, const Field& json, const Dialect& dialect);
  void AddTrigger(size_t index, const Field& json, const Dialect& dialect);
  void AddLostTrigger(size_t index, std::optional<size_t> shape);
  void AttachSensor(v1::Collider collider, size_t index, const Field& json,
                    const Dialect& dialect);
  void AddJoint(size_t index);
  v1::Joint DescribedJoint(const Field& reference, const Dialect& dialect);
  std::optional<size_t> FindLostEnd(size_t index);
  v1::Body& BodyAt(size_t index);
  v1::Collider& Attach(v1::Collider collider, size_t index, size_t owner);
  std::optional<size_t> BodyNodeOf(size_t index) const;
  uint64_t WriteFrame(size_t index, std::optional<size_t> owner,
                      v1::Pose* frame) const;
  v1::Scene Finish();

  Field root_;
  const NodeTree& tree_;
  bool from_godot_;
  v1::Scene scene_;
  GeometryReader geometry_;
  FilterReader filters_;
  std::vector<Owners> owners_;
  std::map<size_t, v1::Body> bodies_;
  std::map<std::pair<std::string_view, size_t>, v1::Joint> descriptions_;
  // Made when first needed.
  std::optional<LostJointEnds> lost_ends_;
};

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_SCENE_BUILDER_H_
