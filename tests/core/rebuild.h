// Worlds rebuilt from their definitions, as a snapshot's reader does it.
#ifndef PHYSD_TESTS_CORE_REBUILD_H_
#define PHYSD_TESTS_CORE_REBUILD_H_

#include <algorithm>

#include "tests/core/stage.h"

namespace physd {

inline Vector3 Within(double most, const Vector3& vector) {
  return {std::clamp(vector.x, -most, most), std::clamp(vector.y, -most, most),
          std::clamp(vector.z, -most, most)};
}

inline World Redefine(const World& world) {
  World rebuilt = Must(World::Create(world.settings(), world.progress()));
  for (const BodyId id : world.BodyIds()) {
    // A body can fly farther and faster than a definition may say.
    BodyDefinition body = Must(world.GetBody(id));
    body.pose.position = Within(1e9, body.pose.position);
    body.linear_velocity = Within(1e7, body.linear_velocity);
    body.angular_velocity = Within(1e7, body.angular_velocity);
    Must(rebuilt.AddBody(body));
    if (const auto target = world.FindKinematicTarget(id))
      Must(rebuilt.SetKinematicTarget(id, target->pose, target->ticks_left));
    if (const auto character = world.GetCharacterState(id); character.ok())
      Must(rebuilt.SetCharacterState(id, *character));
    if (const auto vehicle = world.GetVehicleState(id); vehicle.ok())
      Must(rebuilt.SetVehicleState(id, *vehicle));
    if (const auto attached = world.GetAttachmentState(id); attached.ok())
      Must(rebuilt.SetAttachmentState(id, *attached));
    if (const ForcesState forces = Must(world.GetForcesState(id));
        forces != ForcesState())
      Must(rebuilt.SetForcesState(id, forces));
  }
  for (const JointId id : world.JointIds())
    Must(rebuilt.AddJoint(Must(world.GetJoint(id))));
  return rebuilt;
}

inline World Rebuild(const World& world) {
  World rebuilt = Redefine(world);
  Must(rebuilt.LoadCaches(world.SaveCaches()));
  return rebuilt;
}

}  // namespace physd

#endif  // PHYSD_TESTS_CORE_REBUILD_H_
