#include "server/sim/commands/overlay.h"

#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace physd::server {
namespace {

template <typename Table, typename Id>
bool Holds(const Table& edited, const Model& model, Id id) {
  const auto entry = edited.find(id);
  return entry == edited.end() ? model.world().Contains(id)
                               : entry->second.has_value();
}

template <typename Table, typename Id>
auto LookUp(const Table& edited, const Model& model, Id id) {
  const auto entry = edited.find(id);
  return entry == edited.end() ? model.Find(id) : entry->second;
}

}  // namespace

bool Overlay::Contains(BodyId id) const { return Holds(bodies_, model_, id); }

bool Overlay::Contains(ColliderId id) const {
  return Holds(colliders_, model_, id);
}

bool Overlay::Contains(JointId id) const { return Holds(joints_, model_, id); }

std::optional<BodyRecord> Overlay::Find(BodyId id) const {
  return LookUp(bodies_, model_, id);
}

std::optional<ColliderRecord> Overlay::Find(ColliderId id) const {
  return LookUp(colliders_, model_, id);
}

std::optional<JointRecord> Overlay::Find(JointId id) const {
  return LookUp(joints_, model_, id);
}

const BodyProperties* Overlay::FindProperties(BodyId id) const {
  const auto entry = bodies_.find(id);
  if (entry == bodies_.end()) return model_.world().FindProperties(id);
  return entry->second ? &entry->second->properties : nullptr;
}

const NamedShape* Overlay::FindShape(const std::string& name) const {
  if (const auto entry = shapes_.find(name); entry != shapes_.end()) {
    return entry->second ? &*entry->second : nullptr;
  }
  const auto entry = model_.shapes().find(name);
  return entry == model_.shapes().end() ? nullptr : &entry->second;
}

absl::Status Overlay::CheckRoom() const {
  const World& world = model_.world();
  for (const auto& [flag, count, more, most] :
       {std::tuple("bodies", world.body_count(), more_bodies_, limits().bodies),
        std::tuple("colliders", world.collider_count(), more_colliders_,
                   limits().colliders),
        std::tuple("joints", world.joint_count(), more_joints_,
                   limits().joints)}) {
    if (more > 0 && count + more > most)
      return AtField("id", PastLimit(absl::StrCat("a world holds at most ",
                                                  most, " ", flag),
                                     flag));
  }
  return absl::OkStatus();
}

void Overlay::Put(BodyId id, const BodyRecord& body) {
  if (!Contains(id)) ++more_bodies_;
  if (id != BodyId{}) bodies_[id] = body;
}

void Overlay::Put(const ColliderRecord& collider) {
  const ColliderId id = collider.definition.id;
  CountUse(*collider.shape, 1);
  ++more_colliders_;
  if (id == ColliderId{}) {
    attachments_[collider.body].shapes.push_back(collider.shape);
    return;
  }
  Remove(id);
  colliders_[id] = collider;
  attachments_[collider.body].colliders.push_back(id);
}

void Overlay::Put(const JointRecord& joint) {
  const JointId id = joint.definition.id;
  if (!Contains(id)) ++more_joints_;
  if (id == JointId{}) return;
  joints_[id] = joint;
  attachments_[joint.definition.body_a].joints.push_back(id);
  attachments_[joint.definition.body_b].joints.push_back(id);
}

void Overlay::Put(const NamedShape& shape) {
  shapes_[shape.source->name] = shape;
}

size_t Overlay::PutGameState(const std::string& key, const std::string& value) {
  const GameState& state = model_.game_state();
  size_t& bytes =
      game_state_.try_emplace(key, state.BytesAt(key)).first->second;
  more_game_state_ -= static_cast<int64_t>(bytes);
  bytes = GameState::BytesOf(key, value);
  more_game_state_ += static_cast<int64_t>(bytes);
  return state.bytes() + more_game_state_;
}

void Overlay::Remove(BodyId id) {
  Attachments attached = std::exchange(attachments_[id], {});
  if (model_.world().Contains(id)) {
    const std::vector<ColliderId> colliders = model_.CollidersOf(id);
    const std::vector<JointId> joints = *model_.world().GetJointsOf(id);
    attached.colliders.insert(attached.colliders.end(), colliders.begin(),
                              colliders.end());
    attached.joints.insert(attached.joints.end(), joints.begin(), joints.end());
  }
  for (const auto& shape : attached.shapes) CountUse(*shape, -1);
  for (const ColliderId candidate : attached.colliders) {
    const std::optional<ColliderRecord> collider = Find(candidate);
    if (collider && collider->body == id) Remove(candidate);
  }
  for (const JointId candidate : attached.joints) {
    const std::optional<JointRecord> joint = Find(candidate);
    if (joint &&
        (joint->definition.body_a == id || joint->definition.body_b == id)) {
      Remove(candidate);
    }
  }
  more_colliders_ -= std::ssize(attached.shapes);
  --more_bodies_;
  bodies_[id] = std::nullopt;
}

void Overlay::Remove(ColliderId id) {
  if (const std::optional<ColliderRecord> collider = Find(id)) {
    CountUse(*collider->shape, -1);
    --more_colliders_;
  }
  colliders_[id] = std::nullopt;
}

void Overlay::Remove(JointId id) {
  --more_joints_;
  joints_[id] = std::nullopt;
}

void Overlay::RemoveShape(const std::string& name) {
  shapes_[name] = std::nullopt;
}

void Overlay::CountUse(const PreparedShape& shape, int change) {
  if (shape.source->name.empty()) return;
  NamedShape named = *FindShape(shape.source->name);
  named.collider_count += change;
  Put(named);
}

}  // namespace physd::server
