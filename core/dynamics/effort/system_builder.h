// Makes direct systems of the bodies that have been chosen for them.
#ifndef PHYSD_CORE_DYNAMICS_EFFORT_SYSTEM_BUILDER_H_
#define PHYSD_CORE_DYNAMICS_EFFORT_SYSTEM_BUILDER_H_

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/dynamics/constraint_graph.h"
#include "core/dynamics/direct/direct_system.h"
#include "core/dynamics/direct/elimination.h"

namespace physd::internal {

class SystemBuilder {
 public:
  // Each chosen body brings along all that is joined to it, since a chain is no
  // stiffer than its softest joint. The systems' constraints are taken out of
  // `graph`. A system that `max_effort` cannot pay for is not made.
  void Run(const State& state, std::span<const uint32_t> chosen,
           ConstraintGraph& graph);

  std::span<const DirectSystem> systems() const {
    return std::span(systems_).first(count_);
  }
  // The bodies of the systems that were not made.
  std::span<const uint32_t> refused() const { return refused_; }

 private:
  void Choose(uint32_t body);
  void FollowJoints();
  // The vertex of a constraint's system, or kNone if it belongs to none.
  uint32_t VertexOf(const ListedManifold& listed) const;
  uint32_t VertexOf(const ListedJoint& listed) const;
  void Unite(uint32_t slot_a, uint32_t slot_b);
  void FindSystems(const ConstraintGraph& graph);
  void ListConstraints(const ConstraintGraph& graph);
  void FindLoops(DirectSystem& system);
  bool Order(DirectSystem& system);

  const State* state_ = nullptr;
  // The chosen bodies are the vertices, in ascending order.
  std::vector<uint32_t> bodies_;
  std::vector<uint32_t> parents_;
  std::vector<uint32_t> system_of_vertex_;
  // By slot; kNone for a body that is not in a system.
  std::vector<uint32_t> vertex_of_slot_;
  std::vector<uint32_t> node_of_slot_;

  // Those past the count are kept for their storage.
  std::vector<DirectSystem> systems_;
  size_t count_ = 0;
  std::vector<uint32_t> refused_;
  Elimination elimination_;
  std::vector<Elimination::Edge> edges_;
  std::vector<std::pair<uint64_t, uint32_t>> ranked_joints_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_DYNAMICS_EFFORT_SYSTEM_BUILDER_H_
