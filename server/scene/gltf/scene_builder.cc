#include "server/scene/gltf/scene_builder.h"

#include <string>

#include "absl/container/flat_hash_set.h"
#include "server/scene/gltf/joints.h"
#include "server/scene/gltf/messages.h"
#include "server/scene/gltf/motion.h"

namespace physd::gltf {
namespace {

// A node that has both families of extensions is read as KHR.
const Dialect& DialectOf(const Node& node) {
  return node.json.Extension(kKhr.bodies) ? kKhr : kOmi;
}

Field PhysicsOf(const Node& node) {
  return node.json.Extension(DialectOf(node).bodies);
}

template <typename Message>
void Identify(size_t index, const Node& node, Message& message) {
  message.set_id(index + 1);
  const Field json = node.json["name"];
  const std::string_view name = Shortened(json.Text(), kMaxNameBytes);
  if (name != json.Text()) json.Warn("is cut to 256 bytes");
  if (!name.empty()) message.set_name(std::string(name));
}

}  // namespace

bool HasPhysics(const Node& node) {
  return PhysicsOf(node) || node.json.Extension(kOmi.joints);
}

SceneBuilder::SceneBuilder(const Field& root, const NodeTree& tree,
                           Accessors& accessors)
    : root_(root),
      tree_(tree),
      geometry_(root, tree, accessors, scene_),
      filters_(root),
      owners_(tree.nodes.size()) {}

v1::Scene SceneBuilder::FromPhysics() && {
  for (size_t index : tree_.order) {
    const Node& node = tree_.nodes[index];
    if (node.in_scene) {
      AddNode(index);
    } else if (HasPhysics(node)) {
      node.json.Warn("is not in the default scene, so it is skipped");
    }
  }
  for (size_t index = 0; index < tree_.nodes.size(); ++index) {
    if (tree_.nodes[index].in_scene) AddJoint(index);
  }
  return Finish();
}

v1::Scene SceneBuilder::FromVisibleMeshes() && {
  for (size_t index = 0; index < tree_.nodes.size(); ++index) {
    const Node& node = tree_.nodes[index];
    if (!node.in_scene || !node.json["mesh"]) continue;
    if (const Field copies = node.json.Extension("EXT_mesh_gpu_instancing")) {
      copies.Warn("is skipped: the mesh is placed once, at its node");
    }
    if (auto collider = geometry_.ReadVisible(index)) {
      Attach(*std::move(collider), index, index);
    }
  }
  return Finish();
}

void SceneBuilder::AddNode(size_t index) {
  const Node& node = tree_.nodes[index];
  Owners& owners = owners_[index];
  if (node.parent) {
    owners.motion = owners_[*node.parent].motion;
    owners.fixture = owners_[*node.parent].fixture;
  }
  const Dialect& dialect = DialectOf(node);
  const Field physics = PhysicsOf(node);
  physics.WarnOfKeysOtherThan({"motion", "collider", "trigger", "joint"});
  if (const Field motion = physics["motion"]) {
    owners.motion = index;
    ApplyMotion(motion, dialect, node.world, BodyAt(index));
  }
  if (const Field json = physics["collider"]) AddCollider(index, json, dialect);
  if (const Field json = physics["trigger"]) AddTrigger(index, json, dialect);
}

void SceneBuilder::AddCollider(size_t index, const Field& json,
                               const Dialect& dialect) {
  json.WarnOfKeysOtherThan(
      {"geometry", "shape", "physicsMaterial", "collisionFilter"});
  auto collider = geometry_.Read(json, dialect, tree_.nodes[index]);
  if (!collider) return;
  ApplyMaterial(root_, dialect, json["physicsMaterial"], *collider);
  filters_.Apply(dialect, json["collisionFilter"], *collider);
  Attach(*std::move(collider), index, owners_[index].motion.value_or(index));
  owners_[index].fixture = index;
}

void SceneBuilder::AddTrigger(size_t index, const Field& json,
                              const Dialect& dialect) {
  json.WarnOfKeysOtherThan({"geometry", "shape", "nodes", "collisionFilter"});
  const size_t whole = owners_[index].compound.value_or(index);
  for (const Field& part : json["nodes"].Elements()) {
    if (const auto child = part.IndexInto(root_["nodes"])) {
      owners_[*child].compound = whole;
    }
  }
  if (json["nodes"] && !json["geometry"] && json["shape"].Number(-1) == -1) {
    return;
  }

  auto collider = geometry_.Read(json, dialect, tree_.nodes[index]);
  if (!collider) return;
  collider->set_sensor(true);
  collider->clear_one_way_normal();
  const Field filter =
      json["collisionFilter"]
          ? json["collisionFilter"]
          : PhysicsOf(tree_.nodes[whole])["trigger"]["collisionFilter"];
  filters_.Apply(dialect, filter, *collider);
  v1::Collider& added = Attach(*std::move(collider), index,
                               owners_[index].motion.value_or(whole));
  if (PhysicsOf(tree_.nodes[index])["collider"]) {
    added.set_id(added.id() + tree_.nodes.size());
  }
}

void SceneBuilder::AddJoint(size_t index) {
  const Node& node = tree_.nodes[index];
  const Dialect& dialect = DialectOf(node);
  const Field json = dialect == kKhr ? PhysicsOf(node)["joint"]
                                     : node.json.Extension(kOmi.joints);
  if (!json) return;
  const Field array = root_.Extension(dialect.joints)["physicsJoints"];
  const auto kind = json["joint"].Required().IndexInto(array);
  const auto other = json["connectedNode"].Required().IndexInto(root_["nodes"]);
  if (!kind || !other) return;

  const auto [entry, is_new] =
      descriptions_.try_emplace({dialect.joints, *kind});
  if (is_new) entry->second = ReadJointDescription(array.At(*kind), dialect);
  v1::Joint joint = entry->second;
  Identify(index, node, joint);
  joint.set_body_a(WriteFrame(index, joint.mutable_frame_a()));
  joint.set_body_b(WriteFrame(*other, joint.mutable_frame_b()));
  joint.set_collide_connected(json["enableCollision"].Boolean());
  if (joint.body_a() == joint.body_b()) {
    return json.Warn("has both ends on one body, so it is skipped");
  }
  *scene_.add_joints() = std::move(joint);
}

v1::Body& SceneBuilder::BodyAt(size_t index) {
  const auto [entry, is_new] = bodies_.try_emplace(index);
  v1::Body& body = entry->second;
  if (is_new) {
    Identify(index, tree_.nodes[index], body);
    body.set_type(v1::BODY_TYPE_STATIC);
    Write(tree_.nodes[index].world.placement, &body);
  }
  return body;
}

v1::Collider& SceneBuilder::Attach(v1::Collider collider, size_t index,
                                   size_t owner) {
  Identify(index, tree_.nodes[index], collider);
  Write(RelativeTo(tree_.nodes[owner].world.placement,
                   tree_.nodes[index].world.placement),
        &collider);
  return *BodyAt(owner).add_colliders() = std::move(collider);
}

// Returns the id of the frame's body, or zero for the world.
uint64_t SceneBuilder::WriteFrame(size_t index, v1::Pose* frame) const {
  const Owners& owners = owners_[index];
  const std::optional<size_t> owner =
      owners.motion ? owners.motion : owners.fixture;
  Write(RelativeTo(owner ? tree_.nodes[*owner].world.placement : Placement(),
                   tree_.nodes[index].world.placement),
        frame);
  return owner ? *owner + 1 : 0;
}

v1::Scene SceneBuilder::Finish() {
  absl::flat_hash_set<std::string> used_shapes;
  for (auto& [index, body] : bodies_) {
    for (const v1::Collider& collider : body.colliders()) {
      used_shapes.insert(collider.shape_name());
    }
    *scene_.add_bodies() = std::move(body);
  }
  auto& shapes = *scene_.mutable_shapes();
  for (auto shape = shapes.begin(); shape != shapes.end();) {
    shape = used_shapes.contains(shape->first) ? ++shape : shapes.erase(shape);
  }
  return std::move(scene_);
}

}  // namespace physd::gltf
