// Finds what the engine has accepted, but can do nothing as the world stands.
#ifndef PHYSD_SERVER_SIM_WARNINGS_H_
#define PHYSD_SERVER_SIM_WARNINGS_H_

#include <string>
#include <vector>

#include "physd/world.h"
#include "server/sim/id_set.h"

namespace physd::server {

// Collects warnings during a batch or a load. What has been added or changed is
// looked at only at the end, since a later command may give it what it lacks.
class Warnings {
 public:
  void Add(std::string warning);
  // That `what`, such as "an impulse", does nothing to the body unless that is
  // `kind`.
  void AddNoEffect(BodyId id, const char* what, const char* kind);

  void Review(BodyId id) { bodies_.insert(id); }
  void Review(ColliderId id) { colliders_.insert(id); }
  void Review(JointId id) { joints_.insert(id); }

  // Returns the first hundred, and starts anew.
  std::vector<std::string> Take(const World& world);

 private:
  void Check(const World& world, BodyId id, const BodyProperties& properties);
  void CheckAttachment(const World& world, BodyId id, BodyId parent);
  void Check(const World& world, const ColliderDefinition& collider);
  void Check(const World& world, const JointDefinition& joint);

  std::vector<std::string> list_;
  IdSet<BodyId> bodies_;
  IdSet<ColliderId> colliders_;
  IdSet<JointId> joints_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_WARNINGS_H_
