// The engine's types to empty messages. What is optional in the engine and
// absent stays absent, so that ReadInto gives back an equal definition.
#ifndef PHYSD_SERVER_CODEC_WRITE_MESSAGES_H_
#define PHYSD_SERVER_CODEC_WRITE_MESSAGES_H_

#include "physd/body.h"
#include "physd/collider.h"
#include "physd/events.h"
#include "physd/joint.h"
#include "physd/settings.h"
#include "physd/v1/body.pb.h"
#include "physd/v1/collider.pb.h"
#include "physd/v1/event.pb.h"
#include "physd/v1/joint.pb.h"
#include "physd/v1/scene.pb.h"
#include "physd/v1/settings.pb.h"
#include "physd/world.h"
#include "server/codec/vector_messages.h"

namespace physd::server {

void Write(const WorldSettings& from, v1::WorldSettings* to);
void Write(const BodyProperties& from, v1::Body* to);
void Write(const MassProperties& from, v1::MassProperties* to);
void Write(const ColliderDefinition& from, v1::Collider* to);
void Write(const JointDefinition& from, v1::Joint* to);
void Write(const CharacterSettings& from, v1::Character* to);
void Write(const CharacterInput& from, v1::CharacterInput* to);
// Without its input.
void Write(const CharacterState& from, v1::CharacterState* to);
void Write(const Progress& from, v1::Progress* to);
void Write(const Touch& from, v1::Contact* to);
void Write(const Event& from, v1::Event* to);

// For a Body or a BodyState.
template <typename Message>
void WriteState(const BodyState& from, Message* to) {
  to->set_id(Number(from.id));
  WritePose(from.pose, to);
  Write(from.linear_velocity, to->mutable_linear_velocity());
  Write(from.angular_velocity, to->mutable_angular_velocity());
  to->set_sleeping(from.sleeping);
}

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_WRITE_MESSAGES_H_
