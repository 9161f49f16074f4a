#include "server/sim/model.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/sim/components/component.h"

namespace physd::server {
namespace {

template <typename Id>
Label GetLabel(const absl::flat_hash_map<Id, Label>& labels, Id id) {
  const auto entry = labels.find(id);
  return entry == labels.end() ? Label() : entry->second;
}

template <typename Id>
void SetLabel(absl::flat_hash_map<Id, Label>& labels, Id id,
              const Label& label) {
  if (label.name.empty() && label.user_data.empty()) {
    labels.erase(id);
  } else {
    labels[id] = label;
  }
}

bool DiffersAtMostInForces(BodyProperties old, const BodyProperties& now) {
  old.force = now.force;
  old.torque = now.torque;
  return old == now;
}

size_t LengthOf(const Label& label) {
  return label.name.size() + label.user_data.size();
}

template <typename Id>
size_t LengthOf(const absl::flat_hash_map<Id, Label>& labels, Id id) {
  const auto entry = labels.find(id);
  return entry == labels.end() ? 0 : LengthOf(entry->second);
}

}  // namespace

std::optional<BodyRecord> Model::Find(BodyId id) const {
  if (!world_.Contains(id)) return std::nullopt;
  return BodyRecord{*world_.GetProperties(id), GetLabel(body_labels_, id)};
}

std::optional<ColliderRecord> Model::Find(ColliderId id) const {
  if (!world_.Contains(id)) return std::nullopt;
  return ColliderRecord{*world_.GetBodyOf(id), *world_.GetCollider(id),
                        collider_shapes_.at(id),
                        GetLabel(collider_labels_, id)};
}

std::optional<JointRecord> Model::Find(JointId id) const {
  if (!world_.Contains(id)) return std::nullopt;
  return JointRecord{*world_.GetJoint(id), GetLabel(joint_labels_, id)};
}

std::vector<ColliderId> Model::CollidersOf(BodyId id) const {
  std::vector<ColliderId> ids;
  if (const absl::StatusOr<BodyDefinition> body = world_.GetBody(id);
      body.ok()) {
    for (const auto& collider : body->colliders) ids.push_back(collider.id);
  }
  return ids;
}

const std::vector<BodyId>& Model::BodyIds() const {
  if (body_ids_.empty()) body_ids_ = world_.BodyIds();
  return body_ids_;
}

const std::vector<JointId>& Model::JointIds() const {
  if (joint_ids_.empty()) joint_ids_ = world_.JointIds();
  return joint_ids_;
}

size_t Model::LabelBytes(BodyId id) const { return LengthOf(body_labels_, id); }

size_t Model::LabelBytes(ColliderId id) const {
  return LengthOf(collider_labels_, id);
}

size_t Model::LabelBytes(JointId id) const {
  return LengthOf(joint_labels_, id);
}

size_t Model::LabelBytes() const {
  size_t bytes = game_state_.bytes();
  for (const auto& [id, label] : body_labels_) bytes += LengthOf(label);
  for (const auto& [id, label] : collider_labels_) bytes += LengthOf(label);
  for (const auto& [id, label] : joint_labels_) bytes += LengthOf(label);
  return bytes;
}

absl::Status Model::SetSettings(const WorldSettings& settings) {
  changes_.settings = true;
  return world_.SetSettings(settings);
}

void Model::AddShape(const std::string& name, const NamedShape& shape) {
  shapes_[name] = shape;
  changes_.shapes.insert(name);
}

void Model::RemoveShape(const std::string& name) {
  changes_.shapes.insert(name);
  shapes_.erase(name);
}

absl::StatusOr<BodyId> Model::Add(const BodyDefinition& body,
                                  const Label& label,
                                  std::span<const ColliderRecord> colliders) {
  absl::StatusOr<BodyId> id = world_.AddBody(body);
  if (!id.ok()) return id;
  body_ids_.clear();
  SetLabel(body_labels_, *id, label);
  warnings_.Review(*id);
  changes_.bodies.insert(*id);
  changes_.teleported.insert(*id);
  const std::vector<ColliderId> ids = CollidersOf(*id);
  for (size_t i = 0; i < ids.size(); ++i) Remember(ids[i], colliders[i]);
  return id;
}

// A body's mass follows its colliders, so each edit of one changes it too.
absl::StatusOr<ColliderId> Model::Add(const ColliderRecord& collider) {
  absl::StatusOr<ColliderId> id =
      world_.AddCollider(collider.body, collider.definition);
  if (!id.ok()) return id;
  Remember(*id, collider);
  changes_.bodies.insert(collider.body);
  return id;
}

absl::StatusOr<JointId> Model::Add(const JointRecord& joint) {
  absl::StatusOr<JointId> id = world_.AddJoint(joint.definition);
  if (!id.ok()) return id;
  joint_ids_.clear();
  SetLabel(joint_labels_, *id, joint.label);
  warnings_.Review(*id);
  changes_.joints.insert(*id);
  return id;
}

absl::Status Model::Update(BodyId id, const BodyRecord& body) {
  const BodyProperties* old = world_.FindProperties(id);
  if (old != nullptr && old->type != body.properties.type) {
    const std::vector<JointId> joints = *world_.GetJointsOf(id);
    for (const JointId joint : joints) warnings_.Review(joint);
  }
  const bool only_forces = old != nullptr &&
                           DiffersAtMostInForces(*old, body.properties) &&
                           body.label == GetLabel(body_labels_, id);
  PHYSD_RETURN_IF_ERROR(world_.SetProperties(id, body.properties));
  warnings_.Review(id);
  SetLabel(body_labels_, id, body.label);
  if (only_forces) Steer(id, ComponentKind::kForces);
  (only_forces ? changes_.moved : changes_.bodies).insert(id);
  return absl::OkStatus();
}

absl::Status Model::Update(const ColliderRecord& collider) {
  PHYSD_RETURN_IF_ERROR(world_.UpdateCollider(collider.definition));
  Forget(collider.definition.id);
  Remember(collider.definition.id, collider);
  changes_.bodies.insert(collider.body);
  return absl::OkStatus();
}

absl::Status Model::Update(const JointRecord& joint) {
  PHYSD_RETURN_IF_ERROR(world_.UpdateJoint(joint.definition));
  SetLabel(joint_labels_, joint.definition.id, joint.label);
  warnings_.Review(joint.definition.id);
  changes_.joints.insert(joint.definition.id);
  return absl::OkStatus();
}

absl::Status Model::Edit(ColliderId id, const HeightFieldEdit& edit) {
  PHYSD_RETURN_IF_ERROR(world_.EditHeightField(id, edit));
  std::shared_ptr<const PreparedShape>& shape = collider_shapes_.at(id);
  if (!shape->source->name.empty())
    --shapes_.at(shape->source->name).collider_count;
  shape = shape_cache_.Adopt(*shape, world_.GetCollider(id)->shape);
  if (!edit.heights.empty()) changes_.height_fields[id].heights.Add(edit.area);
  if (!edit.materials.empty())
    changes_.height_fields[id].materials.Add(edit.area);
  // Its bounds may now reach into a region, and a dynamic body's mass follows
  // its shape.
  const BodyId body = *world_.GetBodyOf(id);
  (world_.FindProperties(body)->type == BodyType::kDynamic ? changes_.bodies
                                                           : changes_.moved)
      .insert(body);
  return absl::OkStatus();
}

absl::Status Model::Remove(BodyId id) {
  const absl::StatusOr<std::vector<JointId>> joints = world_.GetJointsOf(id);
  if (!joints.ok()) return joints.status();
  Forget(BodyRemoved{id, {}, CollidersOf(id), *joints});
  return world_.RemoveBody(id);
}

absl::Status Model::Remove(ColliderId id) {
  const absl::StatusOr<BodyId> body = world_.GetBodyOf(id);
  if (!body.ok()) return body.status();
  Forget(id);
  changes_.bodies.insert(*body);
  return world_.RemoveCollider(id);
}

absl::Status Model::Remove(JointId id) {
  Forget(id);
  return world_.RemoveJoint(id);
}

World& Model::Move(BodyId id) {
  changes_.moved.insert(id);
  const BodyProperties& properties = *world_.FindProperties(id);
  if (properties.character) Steer(id, ComponentKind::kCharacter);
  if (properties.vehicle) Steer(id, ComponentKind::kVehicle);
  if (properties.attachment) Steer(id, ComponentKind::kAttachment);
  return world_;
}

World& Model::Place(BodyId id) {
  for (const BodyId follower : world_.AttachedTo(id)) {
    changes_.teleported.insert(follower);
    Move(follower);
  }
  changes_.teleported.insert(id);
  return Move(id);
}

World& Model::Steer(BodyId id, ComponentKind kind) {
  changes_.component_states.insert({id, kind});
  return world_;
}

absl::StatusOr<std::vector<BlastHit>> Model::Apply(const Blast& blast) {
  absl::StatusOr<std::vector<BlastHit>> hits = world_.ApplyBlast(blast);
  if (!hits.ok()) return hits;
  for (const BlastHit& hit : *hits) Move(hit.body);
  return hits;
}

absl::StatusOr<double> Model::Step(Executor* executor, AdmitPairs admit) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const auto events = world_.TryStep(limits_.contacts, executor, admit);
  if (!events.ok()) return PastLimit(events.status().message(), "contacts");
  const std::chrono::duration<double> taken = Clock::now() - start;
  changes_.stepped = true;
  for (size_t kind = 0; kind < Components().size(); ++kind) {
    for (const BodyId id : Components()[kind]->ChangedInStep(world_))
      Steer(id, static_cast<ComponentKind>(kind));
  }
  AddEvents(*events);
  return taken.count();
}

void Model::AddEvent(TimedEvent event) {
  if (event_sink_) return event_sink_(event);
  event.serial = ++event_count_;
  changes_.Add(std::move(event));
}

Changes Model::TakeChanges() {
  AddEvents(world_.FlushEvents());
  return std::exchange(changes_, {});
}

void Model::MoveWarningsTo(
    google::protobuf::RepeatedPtrField<std::string>& list) {
  for (std::string& warning : warnings_.Take(world_))
    list.Add(std::move(warning));
}

void Model::Remember(ColliderId id, const ColliderRecord& collider) {
  collider_shapes_[id] = collider.shape;
  SetLabel(collider_labels_, id, collider.label);
  changes_.colliders.insert(id);
  if (const std::string& name = collider.shape->source->name; !name.empty()) {
    NamedShape& named = shapes_.at(name);
    named.prepared = collider.shape;
    ++named.collider_count;
  }
  warnings_.Review(id);
  if (collider.shape->shape.approximated()) {
    warnings_.Add(absl::StrCat(
        "collider ", static_cast<uint64_t>(id), " of body ",
        static_cast<uint64_t>(*world_.GetBodyOf(id)),
        ": a round shape is scaled unevenly, so a hull stands in for it"));
  }
}

void Model::Forget(ColliderId id) {
  const std::string& name = collider_shapes_.at(id)->source->name;
  if (!name.empty()) --shapes_.at(name).collider_count;
  collider_shapes_.erase(id);
  collider_labels_.erase(id);
  changes_.colliders.insert(id);
}

void Model::Forget(JointId id) {
  joint_ids_.clear();
  joint_labels_.erase(id);
  changes_.joints.insert(id);
}

void Model::Forget(const BodyRemoved& removed) {
  for (const JointId joint : removed.joints) Forget(joint);
  for (const ColliderId collider : removed.colliders) Forget(collider);
  body_ids_.clear();
  body_labels_.erase(removed.body);
  changes_.bodies.insert(removed.body);
}

void Model::AddEvents(std::span<const Event> events) {
  if (!event_sink_ && changes_.events.empty())
    changes_.events.reserve(events.size());
  for (const Event& event : events) {
    if (const auto* broken = std::get_if<JointBroken>(&event)) {
      Forget(broken->joint);
    } else if (const auto* removed = std::get_if<BodyRemoved>(&event)) {
      Forget(*removed);
    } else if (const auto* disabled = std::get_if<BodyDisabled>(&event)) {
      changes_.bodies.insert(disabled->body);
    } else if (const auto* lost = std::get_if<BodyLost>(&event)) {
      changes_.bodies.insert(lost->body);
    }
    AddEvent({world_.tick(), event});
  }
}

}  // namespace physd::server
