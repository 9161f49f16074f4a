#include "server/sim/describe.h"

#include "server/codec/body.h"
#include "server/codec/collider.h"
#include "server/codec/event.h"
#include "server/codec/joint.h"
#include "server/codec/settings.h"
#include "server/sim/components/component.h"

namespace physd::server {
namespace {

constexpr size_t kMostShapeBytesInBody = size_t{1} << 20;

template <typename Message>
void WriteLabel(const Label& label, Message* message) {
  if (!label.name.empty()) message->set_name(label.name);
  if (!label.user_data.empty()) message->set_user_data(label.user_data);
}

// Takes the size of the collider's own shape out of `allowance`, if it fits.
void WriteCollider(const ColliderRecord& collider, size_t& allowance,
                   v1::Collider* message) {
  const ColliderDefinition& definition = collider.definition;
  Write(definition, message);
  WriteLabel(collider.label, message);

  Write(collider.shape->scale, message->mutable_scale());
  const ShapeSource& source = *collider.shape->source;
  if (!source.name.empty()) {
    message->set_shape_name(source.name);
  } else if (source.encoded->size() <= allowance) {
    allowance -= source.encoded->size();
    source.encoded->ParseInto(*message->mutable_shape());
  } else {
    message->set_shape_omitted(true);
  }
}

void FillIn(const ColliderRecord& collider, v1::Collider* message) {
  message->set_body_id(Number(collider.body));
  message->set_static_friction(collider.definition.static_friction.value_or(
      collider.definition.friction));
}

void WriteBody(const Model& model, BodyId id, BodyDetail detail,
               v1::Body* message) {
  const World& world = model.world();
  const BodyRecord body = *model.Find(id);
  WriteState(*world.GetState(id), message);
  Write(body.properties, message);
  WriteLabel(body.label, message);
  for (const Component* component : Components())
    component->Describe(world, id, detail, message);
  if (detail.filled_in && body.properties.type == BodyType::kDynamic)
    Write(*world.GetMass(id), message->mutable_mass_properties());
  if (!detail.with_inputs) return;
  if (const auto target = world.FindKinematicTarget(id)) {
    WritePose(target->pose, message->mutable_kinematic_target());
    message->mutable_kinematic_target()->set_ticks(target->ticks_left);
  }
}

}  // namespace

void Describe(const Model& model, BodyId id, v1::Body* message) {
  WriteBody(model, id, {.filled_in = true}, message);
}

void Describe(const Model& model, ColliderId id, v1::Collider* message) {
  size_t allowance = SIZE_MAX;
  const ColliderRecord collider = *model.Find(id);
  WriteCollider(collider, allowance, message);
  FillIn(collider, message);
}

void DescribeByKey(const Model& model, ColliderId id, v1::Collider* message) {
  size_t allowance = 0;
  const ColliderRecord collider = *model.Find(id);
  WriteCollider(collider, allowance, message);
  FillIn(collider, message);
  message->clear_shape_omitted();
  message->mutable_shape()->set_key(collider.shape->source->encoded->key());
}

void DescribeAsDefined(const Model& model, BodyId id, const ShapeNames& names,
                       v1::Body* message) {
  WriteBody(model, id, {.with_inputs = true}, message);
  for (const ColliderId collider : model.CollidersOf(id)) {
    const ColliderRecord record = *model.Find(collider);
    const ShapeSource& source = *record.shape->source;
    const auto name =
        source.name.empty() ? names.find(source.encoded.get()) : names.end();
    size_t allowance = name == names.end() ? SIZE_MAX : 0;
    v1::Collider* added = message->add_colliders();
    WriteCollider(record, allowance, added);
    if (name == names.end()) continue;
    added->clear_shape_omitted();
    added->set_shape_name(name->second);
  }
}

void Describe(const Model& model, JointId id, v1::Joint* message) {
  const JointRecord joint = *model.Find(id);
  Write(joint.definition, message);
  WriteLabel(joint.label, message);
}

void DescribeCounts(const World& world, v1::World* message) {
  message->set_body_count(world.body_count());
  message->set_awake_body_count(world.awake_body_count());
  message->set_collider_count(world.collider_count());
  message->set_joint_count(world.joint_count());
}

void Describe(const World& world, v1::WorldSettings* message) {
  Write(EffectiveSettings(world.settings()), message);
}

void Describe(const TimedEvent& event, v1::Event* message) {
  message->set_tick(event.tick);
  message->set_synthetic(event.synthetic);
  if (const auto* outcome = std::get_if<BatchOutcome>(&event.what)) {
    *message->mutable_batch_finished() = **outcome;
  } else if (const auto* left = std::get_if<PairLeft>(&event.what)) {
    Write(CollisionEnded{left->pair}, message);
    message->mutable_collision_ended()->set_reason(v1::END_REASON_LEFT);
  } else {
    Write(std::get<Event>(event.what), message);
    for (const Component* component : Components())
      component->WriteEvent(std::get<Event>(event.what), message);
  }
}

void Describe(std::span<const TimedEvent> events,
              google::protobuf::RepeatedPtrField<v1::Event>* messages) {
  for (const TimedEvent& event : events) Describe(event, messages->Add());
}

void DescribeWithColliders(const Model& model, BodyId id, v1::Body* message) {
  WriteBody(model, id, {.filled_in = true, .with_inputs = true}, message);
  size_t allowance = kMostShapeBytesInBody;
  for (const ColliderId collider : model.CollidersOf(id)) {
    const ColliderRecord record = *model.Find(collider);
    v1::Collider* added = message->add_colliders();
    WriteCollider(record, allowance, added);
    FillIn(record, added);
  }
}

void DescribeWithLoad(const Model& model, JointId id, v1::Joint* message) {
  Describe(model, id, message);
  const JointLoad load = *model.world().GetJointLoad(id);
  Write(load.force, message->mutable_force());
  Write(load.torque, message->mutable_torque());
  Write(*model.world().GetJointState(id), message->mutable_state());
}

}  // namespace physd::server
