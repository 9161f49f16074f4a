#include "server/codec/event.h"

#include <variant>

#include "server/codec/fields.h"

namespace physd::server {

namespace {

template <typename Message>
void WritePair(const ColliderPair& from, Message* to) {
  to->set_body_a(Number(from.body_a));
  to->set_body_b(Number(from.body_b));
  to->set_collider_a(Number(from.collider_a));
  to->set_collider_b(Number(from.collider_b));
}

void WriteKind(const CollisionStarted& from, v1::Event* to) {
  Write(from, to->mutable_collision_started());
}

void WriteKind(const Impact& from, v1::Event* to) {
  Write(from, to->mutable_impact());
}

void WriteKind(const CollisionEnded& from, v1::Event* event) {
  v1::CollisionEnded* to = event->mutable_collision_ended();
  WritePair(from.pair, to);
  to->set_sensor(from.pair.sensor);
  to->set_reason(from.reason == EndReason::kSeparated ? v1::END_REASON_SEPARATED
                 : from.reason == EndReason::kRemoved
                     ? v1::END_REASON_REMOVED
                     : v1::END_REASON_FILTERED);
}

void WriteKind(const JointBroken& from, v1::Event* event) {
  v1::JointBroken* to = event->mutable_joint_broken();
  to->set_joint(Number(from.joint));
  to->set_body_a(Number(from.body_a));
  to->set_body_b(Number(from.body_b));
  PHYSD_WRITE(force);
  PHYSD_WRITE(torque);
}

void WriteKind(const BodyDisabled& from, v1::Event* to) {
  to->mutable_body_disabled()->set_body(Number(from.body));
  to->mutable_body_disabled()->set_cause(Number(from.cause));
}

void WriteKind(const BodyRemoved& from, v1::Event* to) {
  to->mutable_body_removed()->set_body(Number(from.body));
  to->mutable_body_removed()->set_cause(Number(from.cause));
}

void WriteKind(const BodyLost& from, v1::Event* to) {
  to->mutable_body_lost()->set_body(Number(from.body));
  to->mutable_body_lost()->set_non_finite(from.non_finite);
}

void WriteKind(const DeepOverlap& from, v1::Event* event) {
  v1::DeepOverlap* to = event->mutable_deep_overlap();
  WritePair(from.pair, to);
  PHYSD_SET(depth);
}

template <typename OfComponent>
void WriteKind(const OfComponent& /*from*/, v1::Event* /*to*/) {}

}  // namespace

void Write(const Touch& from, v1::Contact* to) {
  WritePair(from.pair, to);
  to->set_sensor(from.pair.sensor);
  PHYSD_WRITE(point);
  PHYSD_WRITE(normal);
  PHYSD_SET(impulse);
  PHYSD_SET(approach_speed);
  PHYSD_SET_IF_GIVEN(material_a);
  PHYSD_SET_IF_GIVEN(material_b);
}

void Write(const Event& from, v1::Event* to) {
  std::visit([to](const auto& kind) { WriteKind(kind, to); }, from);
}

}  // namespace physd::server
