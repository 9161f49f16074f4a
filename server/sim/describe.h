// A model's contents as the API returns them, with defaults filled in. Every id
// must exist.
#ifndef PHYSD_SERVER_SIM_DESCRIBE_H_
#define PHYSD_SERVER_SIM_DESCRIBE_H_

#include <span>
#include <string>

#include "physd/v1/body.pb.h"
#include "physd/v1/event.pb.h"
#include "physd/v1/joint.pb.h"
#include "physd/v1/settings.pb.h"
#include "physd/v1/world.pb.h"
#include "server/sim/model.h"

namespace physd::server {

// By the serialised shape that each stands for.
using ShapeNames = absl::flat_hash_map<const StoredBytes*, std::string>;

// Without its colliders.
void Describe(const Model& model, BodyId id, v1::Body* message);
void Describe(const Model& model, ColliderId id, v1::Collider* message);
// The same with only the key of its inline shape.
void DescribeByKey(const Model& model, ColliderId id, v1::Collider* message);
void Describe(const Model& model, JointId id, v1::Joint* message);
void Describe(const World& world, v1::WorldSettings* message);
// The numbers of its bodies, colliders and joints.
void DescribeCounts(const World& world, v1::World* message);
void Describe(const TimedEvent& event, v1::Event* message);
void Describe(std::span<const TimedEvent> events,
              google::protobuf::RepeatedPtrField<v1::Event>* messages);

// Shapes past the first MiB are marked as omitted.
void DescribeWithColliders(const Model& model, BodyId id, v1::Body* message);
// With its colliders, and with defaults left as they were given.
// An inline shape that is among `names` is written as that name.
void DescribeAsDefined(const Model& model, BodyId id, const ShapeNames& names,
                       v1::Body* message);
void DescribeWithLoad(const Model& model, JointId id, v1::Joint* message);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_DESCRIBE_H_
