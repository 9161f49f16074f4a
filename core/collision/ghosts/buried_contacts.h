// Ghost contacts where flush surfaces join. The edge or the buried side of the
// next tile would stop a body that slides over them or lands on them, and no
// mesh's adjacency knows of it. But a face that supports a collider keeps it
// from all that lies behind that face's plane, so contacts there are not
// solved.
#ifndef PHYSD_CORE_COLLISION_GHOSTS_BURIED_CONTACTS_H_
#define PHYSD_CORE_COLLISION_GHOSTS_BURIED_CONTACTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/collision/collide.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/worker_group.h"
#include "core/state/state.h"

namespace physd::internal {

// For a contact that has just been collided, notes the sides for which a
// manifold may be buried. In a pile that is rare, which saves reading the
// neighbours.
void SuspectBuried(const State& state, const CollisionQuery& query,
                   std::span<const Patch> patches, Contact& contact);

class BuriedContacts {
 public:
  void Begin(const State& state, const WorkerGroup& workers);

  // Queues the sides of the contact that are suspected. Any worker may call it.
  void Note(const Contact& contact, int worker) {
    if (contact.buried_for_a) Queue(contact.collider_a, worker);
    if (contact.buried_for_b) Queue(contact.collider_b, worker);
  }

  // Sets the manifolds' marks, once all of the step's manifolds are made.
  void Run(State& state, WorkerGroup& workers);

 private:
  void Queue(uint32_t collider, int worker);

  // By collider, and all zero between steps.
  std::vector<uint8_t> queued_;
  PerWorker<std::vector<uint32_t>> found_;
  std::vector<uint32_t> colliders_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_COLLISION_GHOSTS_BURIED_CONTACTS_H_
