#include "server/frames/frame_encoder.h"

#include <set>
#include <vector>

#include "server/codec/event.h"
#include "server/sim/components/component.h"
#include "server/sim/describe.h"

namespace physd::server {

namespace {

template <typename Id>
bool IsShown(const Model& model, const InterestFilter* filter, Id id) {
  return filter == nullptr ? model.world().Contains(id) : filter->Sees(id);
}

void WritePoses(const Model& model, const InterestFilter* filter,
                const Changes& changes, const PoseFormat& format,
                v1::Poses* poses) {
  const World& world = model.world();
  PoseEncoder writer(format,
                     static_cast<int>(changes.moved.size()) +
                         (changes.stepped ? world.profile().awake_bodies : 0),
                     poses);
  if (changes.stepped) {
    world.ForEachMovedBody([&](const BodyState& state) {
      if (!changes.moved.contains(state.id)) writer.Add(state);
    });
  }
  for (const BodyId id : changes.moved) {
    if (IsShown(model, filter, id)) writer.Add(*world.GetState(id));
  }
  writer.Finish(world.settings().length_unit);
}

template <typename Id, typename Messages>
void WriteEach(const Model& model, const InterestFilter* filter,
               const std::set<Id>& ids, Messages* present,
               google::protobuf::RepeatedField<uint64_t>* removed) {
  for (const Id id : ids) {
    if (IsShown(model, filter, id)) {
      Describe(model, id, present->Add());
    } else {
      removed->Add(Number(id));
    }
  }
}

void WriteBodies(const Model& model, const InterestFilter* filter,
                 const Changes& changes, v1::Frame* frame) {
  for (const BodyId id : changes.bodies) {
    if (IsShown(model, filter, id)) {
      Describe(model, id, frame->add_bodies());
      if (changes.entered.contains(id)) frame->add_entered_bodies(Number(id));
    } else if (model.world().Contains(id)) {
      frame->add_left_bodies(Number(id));
    } else {
      frame->add_removed_bodies(Number(id));
    }
  }
  for (const BodyId id : changes.component_states) {
    if (!IsShown(model, filter, id)) continue;
    for (const Component* component : Components())
      component->WriteState(model.world(), id, frame);
  }
}

void WriteShape(const Model& model, const std::string& name, v1::Frame* frame) {
  const auto entry = model.shapes().find(name);
  if (entry == model.shapes().end()) {
    frame->add_removed_shapes(name);
  } else {
    entry->second.source->encoded->ParseInto((*frame->mutable_shapes())[name]);
  }
}

std::vector<Touch> TouchesIn(const World& world, const InterestFilter* filter) {
  if (filter == nullptr) return world.Touches();
  std::vector<Touch> touches;
  for (const auto& [key, touch] : filter->touches()) touches.push_back(touch);
  return touches;
}

}  // namespace

void WriteChanges(const Model& model, const InterestFilter* filter,
                  const Changes& changes, const PoseFormat& format,
                  v1::Frame* frame) {
  if (changes.settings) Describe(model.world(), frame->mutable_settings());
  for (const std::string& name : changes.shapes) WriteShape(model, name, frame);
  WriteBodies(model, filter, changes, frame);
  WriteEach(model, filter, changes.colliders, frame->mutable_colliders(),
            frame->mutable_removed_colliders());
  WriteEach(model, filter, changes.joints, frame->mutable_joints(),
            frame->mutable_removed_joints());
  WritePoses(model, filter, changes, format, frame->mutable_poses());
  Describe(changes.events, frame->mutable_events());
}

// Serialised messages that are joined parse as one, with their lists joined.
void AppendWholeWorld(const Model& model, const InterestFilter* filter,
                      std::string& frame) {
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
  for (const BodyId body :
       filter == nullptr ? world.BodyIds() : filter->BodyIds()) {
    Describe(model, body, piece.add_bodies());
    for (const ColliderId collider : model.CollidersOf(body))
      Describe(model, collider, piece.add_colliders());
    append();
  }
  for (const JointId joint :
       filter == nullptr ? world.JointIds() : filter->JointIds()) {
    Describe(model, joint, piece.add_joints());
    append();
  }
  for (const Touch& touch : TouchesIn(world, filter)) {
    Write(touch, piece.add_contacts());
    append();
  }
}

}  // namespace physd::server
