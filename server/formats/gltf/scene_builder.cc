#include "server/formats/gltf/scene_builder.h"

#include <string>

#include "absl/container/flat_hash_set.h"
#include "server/formats/gltf/godot_joints.h"
#include "server/formats/gltf/joints.h"
#include "server/formats/gltf/messages.h"
#include "server/formats/gltf/motion.h"

namespace physd::gltf {
namespace {

// A node that has both families of extensions is read as KHR.
const Dialect& DialectOf(const Node& node) {
  return node.json.Extension(kKhr.bodies) ? kKhr : kOmi;
}

Field PhysicsOf(const Node& node) {
  return node.json.Extension(DialectOf(node).bodies);
}

bool NamesGeometry(const Field& collider) {
  return collider["geometry"] || collider["shape"].Number(-1) != -1;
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
      from_godot_(IsFromGodot(root)),
      geometry_(root, tree, accessors, scene_),
      filters_(root),
      owners_(tree.nodes.size()) {}

v1::Scene SceneBuilder::FromPhysics() && {
  for (size_t index : tree_.order) {
    const NodeScope scope(tree_.nodes, index);
    const Node& node = tree_.nodes[index];
    if (node.in_scene) {
      AddNode(index);
    } else if (HasPhysics(node)) {
      node.json.Warn("is not in the default scene, so it is skipped");
    }
  }
  if (from_godot_) {
    for (const auto& [index, shape] : FindLostTriggerShapes(root_, tree_)) {
      const NodeScope scope(tree_.nodes, index);
      if (tree_.nodes[index].in_scene) AddLostTrigger(index, shape);
    }
  }
  for (size_t index = 0; index < tree_.nodes.size(); ++index) {
    const NodeScope scope(tree_.nodes, index);
    if (tree_.nodes[index].in_scene) AddJoint(index);
  }
  return Finish();
}

v1::Scene SceneBuilder::FromVisibleMeshes() && {
  for (size_t index = 0; index < tree_.nodes.size(); ++index) {
    const NodeScope scope(tree_.nodes, index);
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
    owners.group = owners_[*node.parent].group;
    owners.fixture = owners_[*node.parent].fixture;
  }
  const Dialect& dialect = DialectOf(node);
  const Field physics = PhysicsOf(node);
  physics.WarnOfKeysOtherThan({"motion", "collider", "trigger", "joint"});
  if (const Field motion = physics["motion"]) {
    owners.motion = index;
    ApplyMotion(motion, dialect, from_godot_, node.world, BodyAt(index));
  }
  if (const Field json = physics["collider"]) AddCollider(index, json, dialect);
  if (const Field json = physics["trigger"]) AddTrigger(index, json, dialect);
}

void SceneBuilder::AddCollider(size_t index, const Field& json,
                               const Dialect& dialect) {
  json.WarnOfKeysOtherThan(
      {"geometry", "shape", "physicsMaterial", "collisionFilter"});
  const Node& node = tree_.nodes[index];
  Owners& owners = owners_[index];
  const size_t owner = owners.motion.value_or(owners.group.value_or(index));
  if (dialect == kOmi && !NamesGeometry(json) && !node.children.empty()) {
    BodyAt(owner);
    owners.fixture = owners.group = owner;
    return;
  }
  auto collider = geometry_.Read(json, dialect, node);
  if (!collider) return;
  ApplyMaterial(root_, dialect, json["physicsMaterial"], *collider);
  filters_.Apply(dialect, json["collisionFilter"], *collider);
  Attach(*std::move(collider), index, owner);
  owners.fixture = owner;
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
  if (json["nodes"] && !NamesGeometry(json)) return;
  if (auto collider = geometry_.Read(json, dialect, tree_.nodes[index])) {
    AttachSensor(*std::move(collider), index, json, dialect);
  }
}

void SceneBuilder::AddLostTrigger(size_t index, std::optional<size_t> shape) {
  const Field json = PhysicsOf(tree_.nodes[index])["trigger"];
  if (!shape) {
    return json.Warn(
        "is skipped: Godot did not write which shape it has. That can be "
        "worked out if no other shape in the scene has the same size");
  }
  if (auto collider = geometry_.ReadOmiShape(*shape, tree_.nodes[index])) {
    AttachSensor(*std::move(collider), index, json, kOmi);
  }
}

void SceneBuilder::AttachSensor(v1::Collider collider, size_t index,
                                const Field& json, const Dialect& dialect) {
  const size_t whole = owners_[index].compound.value_or(index);
  collider.set_sensor(true);
  collider.clear_one_way_normal();
  const Field filter =
      json["collisionFilter"]
          ? json["collisionFilter"]
          : PhysicsOf(tree_.nodes[whole])["trigger"]["collisionFilter"];
  filters_.Apply(dialect, filter, collider);
  v1::Collider& added =
      Attach(std::move(collider), index, owners_[index].motion.value_or(whole));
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
  v1::Joint joint = DescribedJoint(json["joint"], dialect);
  const bool is_godots = from_godot_ && dialect == kOmi;
  const Field connected = json["connectedNode"];
  const std::optional<size_t> other =
      is_godots && !connected ? FindLostEnd(index)
                              : connected.Required().IndexInto(root_["nodes"]);
  if (!json.ok()) return;

  const size_t end = other.value_or(index);
  std::optional<size_t> body_a = BodyNodeOf(index);
  const std::optional<size_t> body_b = BodyNodeOf(end);
  // A Godot joint that has one body holds it to the world, as its first end.
  if (is_godots && body_a == body_b) body_a.reset();
  if (body_a == body_b) {
    return json.Warn("has both ends on one body, so it is skipped");
  }
  Identify(index, node, joint);
  joint.set_body_a(WriteFrame(index, body_a, joint.mutable_frame_a()));
  joint.set_body_b(WriteFrame(end, body_b, joint.mutable_frame_b()));
  joint.set_collide_connected(json["enableCollision"].Boolean());
  *scene_.add_joints() = std::move(joint);
}

v1::Joint SceneBuilder::DescribedJoint(const Field& reference,
                                       const Dialect& dialect) {
  const Field array = root_.Extension(dialect.joints)["physicsJoints"];
  const std::optional<size_t> kind = reference.Required().IndexInto(array);
  if (!kind) return {};
  const auto [entry, is_new] =
      descriptions_.try_emplace({dialect.joints, *kind});
  if (is_new) {
    JointDescription description =
        ReadJointDescription(array.At(*kind), dialect);
    if (from_godot_ && dialect == kOmi) RestateGodotJoint(description);
    entry->second = ToJoint(description);
  }
  return entry->second;
}

std::optional<size_t> SceneBuilder::FindLostEnd(size_t index) {
  if (!lost_ends_) lost_ends_.emplace(tree_);
  const std::optional<size_t> end = lost_ends_->Find(index, [&](size_t other) {
    return owners_[other].motion && owners_[other].motion != BodyNodeOf(index);
  });
  if (end) {
    tree_.nodes[index].json.Warn(
        "Godot did not write the joint's second body, so it is taken to be " +
        Quoted(tree_.nodes[*BodyNodeOf(*end)].json.Name()) +
        ", which lies at the joint");
  }
  return end;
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

// The body that a joint's end at this node holds, or nothing for the world.
std::optional<size_t> SceneBuilder::BodyNodeOf(size_t index) const {
  const Owners& owners = owners_[index];
  return owners.motion ? owners.motion : owners.fixture;
}

// Returns the id of the frame's body, or zero for the world.
uint64_t SceneBuilder::WriteFrame(size_t index, std::optional<size_t> owner,
                                  v1::Pose* frame) const {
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
