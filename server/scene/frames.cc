#include "server/scene/frames.h"

#include <set>

#include "server/scene/describe.h"
#include "server/scene/write_messages.h"

namespace physd::scene {
namespace {

void AddTriple(const Vector3& v, google::protobuf::RepeatedField<float>* list) {
  for (const double value : {v.x, v.y, v.z})
    list->Add(static_cast<float>(value));
}

void AddPose(const BodyState& state, bool velocities, v1::Poses* poses) {
  const auto& [p, q] = state.pose;
  poses->add_ids(Number(state.id));
  for (const double value : {p.x, p.y, p.z}) poses->add_positions(value);
  for (const double value : {q.x, q.y, q.z, q.w}) {
    poses->add_rotations(static_cast<float>(value));
  }
  if (velocities) {
    AddTriple(state.linear_velocity, poses->mutable_linear_velocities());
    AddTriple(state.angular_velocity, poses->mutable_angular_velocities());
  }
  if (state.sleeping) poses->add_sleeping_ids(Number(state.id));
}

void WritePoses(const World& world, const Changes& changes, bool velocities,
                v1::Poses* poses) {
  if (changes.stepped) {
    const int count = world.profile().awake_bodies;
    poses->mutable_ids()->Reserve(count);
    poses->mutable_positions()->Reserve(3 * count);
    poses->mutable_rotations()->Reserve(4 * count);
    world.ForEachMovedBody([&](const BodyState& state) {
      if (!changes.moved.contains(state.id)) AddPose(state, velocities, poses);
    });
  }
  for (const BodyId id : changes.moved) {
    if (world.Contains(id)) AddPose(*world.GetState(id), velocities, poses);
  }
}

template <typename Id, typename Messages>
void WriteEach(const Model& model, const std::set<Id>& ids, Messages* present,
               google::protobuf::RepeatedField<uint64_t>* removed) {
  for (const Id id : ids) {
    if (model.world().Contains(id)) {
      Describe(model, id, present->Add());
    } else {
      removed->Add(Number(id));
    }
  }
}

void WriteShape(const Model& model, const std::string& name, v1::Frame* frame) {
  const auto entry = model.shapes().find(name);
  if (entry == model.shapes().end()) {
    frame->add_removed_shapes(name);
  } else {
    (*frame->mutable_shapes())[name].ParseFromString(
        entry->second.source->encoded);
  }
}

}  // namespace

void WriteChanges(const Model& model, const Changes& changes, bool velocities,
                  v1::Frame* frame) {
  if (changes.settings) Describe(model.world(), frame->mutable_settings());
  for (const std::string& name : changes.shapes) WriteShape(model, name, frame);
  WriteEach(model, changes.bodies, frame->mutable_bodies(),
            frame->mutable_removed_bodies());
  WriteEach(model, changes.colliders, frame->mutable_colliders(),
            frame->mutable_removed_colliders());
  WriteEach(model, changes.joints, frame->mutable_joints(),
            frame->mutable_removed_joints());
  WritePoses(model.world(), changes, velocities, frame->mutable_poses());
  Describe(changes.events, frame->mutable_events());
}

// Serialised messages that are joined parse as one, with their lists joined.
void AppendWholeWorld(const Model& model, std::string& frame) {
  const World& world = model.world();
  v1::Frame piece;
  const auto append = [&] {
    piece.AppendToString(&frame);
    piece.Clear();
  };
  Describe(world, piece.mutable_settings());
  append();
  for (const auto& entry : model.shapes()) {
    WriteShape(model, entry.first, &piece);
    append();
  }
  for (const BodyId body : world.BodyIds()) {
    Describe(model, body, piece.add_bodies());
    for (const ColliderId collider : model.CollidersOf(body)) {
      Describe(model, collider, piece.add_colliders());
    }
    append();
  }
  for (const JointId joint : world.JointIds()) {
    Describe(model, joint, piece.add_joints());
    append();
  }
  for (const Touch& touch : world.Touches()) {
    Write(touch, piece.add_contacts());
    append();
  }
}

}  // namespace physd::scene
