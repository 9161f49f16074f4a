#include "embedded/prediction/frame_world.h"

#include <utility>

#include "embedded/prediction/pose_math.h"
#include "server/base/errors.h"
#include "server/codec/joint.h"
#include "server/codec/settings.h"
#include "server/codec/vectors.h"
#include "server/sim/commands/packed.h"
#include "server/sim/components/component.h"

namespace physd::embedded {
namespace {

using server::Commands;

// A body with nothing that a step or another command could not add later.
v1::Body BareBody(uint64_t id) {
  v1::Body body;
  body.set_id(id);
  body.set_type(v1::BODY_TYPE_KINEMATIC);
  return body;
}

// A character's velocity follows from its state, and setting it would throw it.
void WriteMotion(const v1::Body& from, bool moves, v1::Body& to) {
  to.set_id(from.id());
  *to.mutable_position() = from.position();
  *to.mutable_rotation() = from.rotation();
  if (!moves || !from.has_character()) {
    *to.mutable_linear_velocity() =
        moves ? from.linear_velocity() : v1::Vector3();
    *to.mutable_angular_velocity() =
        moves ? from.angular_velocity() : v1::Vector3();
  }
  if (!moves) return;
  if (from.has_character())
    *to.mutable_character_state() = from.character_state();
  if (from.has_vehicle()) *to.mutable_vehicle_state() = from.vehicle_state();
  if (from.has_attachment())
    *to.mutable_attachment_state() = from.attachment_state();
  if (from.has_forces_state()) *to.mutable_forces_state() = from.forces_state();
}

bool HasEveryArray(const v1::Poses& poses) {
  const int64_t count = poses.ids_size();
  return poses.positions_size() == 3 * count &&
         poses.rotations_size() == 4 * count &&
         poses.linear_velocities_size() == 3 * count &&
         poses.angular_velocities_size() == 3 * count;
}

}  // namespace

bool FrameWorld::Moves(BodyId id) const {
  const auto entry = bodies_.find(server::Number(id));
  return entry != bodies_.end() && entry->second.moves &&
         entry->second.message.type() != v1::BODY_TYPE_STATIC;
}

absl::Status FrameWorld::Run(const Commands& commands) {
  server::Batch batch(simulation_.model(), ProgressAt(0));
  PHYSD_RETURN_IF_ERROR(batch.Plan(commands, /*skip_missing=*/true));
  server::CommandResults results;
  return batch.Commit(results);
}

// The order is the one that v1::Frame gives for a mirror.
absl::Status FrameWorld::Apply(const v1::Frame& frame) {
  if (!HasEveryArray(frame.poses()))
    return absl::DataLossError("a frame's poses are damaged");
  Commands commands;
  for (const v1::HeightFieldEdit& edit : frame.height_field_edits())
    *commands.Add()->mutable_edit_height_field() = edit;
  PlanRemovals(frame, commands);
  PlanAdditions(frame, commands);
  PHYSD_RETURN_IF_ERROR(Run(commands));
  PHYSD_RETURN_IF_ERROR(Redefine(frame));
  TakeStates(frame);
  TakePoses(frame.poses());
  commands.Clear();
  for (auto& [id, entry] : bodies_)
    PHYSD_RETURN_IF_ERROR(CatchUp(entry, commands));
  PlanSleep(commands);
  PHYSD_RETURN_IF_ERROR(Run(commands));
  google::protobuf::RepeatedPtrField<std::string> warnings;
  simulation_.model().MoveWarningsTo(warnings);
  simulation_.model().TakeChanges();
  return absl::OkStatus();
}

// A collider or a shape that has changed is taken out, and put in again.
void FrameWorld::PlanRemovals(const v1::Frame& frame, Commands& commands) {
  for (const uint64_t id : frame.removed_joints())
    commands.Add()->mutable_remove_joint()->set_id(id);
  for (const uint64_t id : frame.removed_colliders())
    commands.Add()->mutable_remove_collider()->set_id(id);
  for (const v1::Collider& collider : frame.colliders())
    commands.Add()->mutable_remove_collider()->set_id(collider.id());
  for (const auto* ids : {&frame.removed_bodies(), &frame.left_bodies()}) {
    for (const uint64_t id : *ids) {
      commands.Add()->mutable_remove_body()->set_id(id);
      bodies_.erase(id);
    }
  }
  for (const std::string& name : frame.removed_shapes())
    commands.Add()->mutable_remove_shape()->set_name(name);
  for (const auto& [name, shape] : frame.shapes())
    commands.Add()->mutable_remove_shape()->set_name(name);
}

void FrameWorld::PlanAdditions(const v1::Frame& frame, Commands& commands) {
  for (const auto& [name, shape] : frame.shapes()) {
    v1::AddShape& added = *commands.Add()->mutable_add_shape();
    added.set_name(name);
    *added.mutable_shape() = shape;
  }
  for (const v1::Body& body : frame.bodies()) {
    if (bodies_.insert_or_assign(body.id(), Entry{body}).second)
      *commands.Add()->mutable_add_body() = BareBody(body.id());
  }
  for (const v1::Collider& collider : frame.colliders())
    *commands.Add()->mutable_add_collider() = collider;
}

// An update command would keep the fields that a frame has cleared.
absl::Status FrameWorld::Redefine(const v1::Frame& frame) {
  server::Model& model = simulation_.model();
  if (frame.has_settings()) {
    WorldSettings settings;
    PHYSD_RETURN_IF_ERROR(server::ReadInto(frame.settings(), settings));
    PHYSD_RETURN_IF_ERROR(model.SetSettings(settings));
  }
  for (const v1::Joint& message : frame.joints()) {
    server::JointRecord joint = {{.id = JointId{message.id()}},
                                 {message.name(), message.user_data()}};
    PHYSD_RETURN_IF_ERROR(server::ReadInto(message, joint.definition));
    PHYSD_RETURN_IF_ERROR(model.world().Contains(joint.definition.id)
                              ? model.Update(joint)
                              : model.Add(joint).status());
  }
  return absl::OkStatus();
}

FrameWorld::Entry* FrameWorld::MarkStale(uint64_t id) {
  const auto entry = bodies_.find(id);
  if (entry == bodies_.end()) return nullptr;
  entry->second.stale = true;
  return &entry->second;
}

void FrameWorld::TakeStates(const v1::Frame& frame) {
  const auto take = [&](const auto& states, auto place) {
    for (const auto& state : states) {
      if (Entry* entry = MarkStale(state.id()))
        *(entry->message.*place)() = state;
    }
  };
  take(frame.characters(), &v1::Body::mutable_character_state);
  take(frame.vehicles(), &v1::Body::mutable_vehicle_state);
  take(frame.attachments(), &v1::Body::mutable_attachment_state);
  take(frame.forces(), &v1::Body::mutable_forces_state);
  for (const v1::ForcesState& forces : frame.forces()) {
    Entry* entry = MarkStale(forces.id());
    if (entry == nullptr) continue;
    *entry->message.mutable_force() = forces.body_force();
    *entry->message.mutable_torque() = forces.body_torque();
    entry->redefined = true;
  }
}

void FrameWorld::TakePoses(const v1::Poses& poses) {
  for (int i = 0; i < poses.ids_size(); ++i) {
    Entry* entry = MarkStale(poses.ids(i));
    if (entry == nullptr) continue;
    v1::Body& body = entry->message;
    server::Unpack(poses.positions(), i, body.mutable_position());
    server::Unpack(poses.rotations(), i, body.mutable_rotation());
    server::Unpack(poses.linear_velocities(), i,
                   body.mutable_linear_velocity());
    server::Unpack(poses.angular_velocities(), i,
                   body.mutable_angular_velocity());
    body.set_sleeping(false);
  }
  for (const uint64_t id : poses.sleeping_ids()) {
    if (Entry* entry = MarkStale(id)) entry->message.set_sleeping(true);
  }
}

// A body may sleep in the air, and would fall in the prediction if it woke. Any
// edit of its neighbours wakes it, so this is asked again after each frame.
void FrameWorld::PlanSleep(Commands& commands) const {
  for (const auto& [id, entry] : bodies_) {
    if (entry.moves && entry.message.sleeping())
      commands.Add()->mutable_sleep_body()->set_id(id);
  }
}

// Nothing is known of what another character will do.
bool FrameWorld::ShouldMove(const v1::Body& body) const {
  if (BodyId{body.id()} == own_) return true;
  if (body.type() != v1::BODY_TYPE_DYNAMIC) return !body.has_character();
  const auto own = bodies_.find(server::Number(own_));
  return own != bodies_.end() &&
         Distance(server::Read(body.position()),
                  server::Read(own->second.message.position())) <= radius_;
}

absl::Status FrameWorld::CatchUp(Entry& entry, Commands& commands) {
  const v1::Body& body = entry.message;
  const bool moves = ShouldMove(body);
  entry.redefined |= std::exchange(entry.moves, moves) != moves;
  if (std::exchange(entry.stale, false) || entry.redefined)
    WriteMotion(body, moves, *commands.Add()->mutable_update_body());
  if (!std::exchange(entry.redefined, false)) return absl::OkStatus();
  server::BodyRecord record = {{}, {body.name(), body.user_data()}};
  PHYSD_RETURN_IF_ERROR(server::ReadInto(body, record.properties));
  if (!moves) {
    record.properties.type = BodyType::kKinematic;
    record.properties.character.reset();
    record.properties.vehicle.reset();
  }
  return simulation_.model().Update(BodyId{body.id()}, record);
}

}  // namespace physd::embedded
