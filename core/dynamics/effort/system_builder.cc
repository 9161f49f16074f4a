#include "core/dynamics/effort/system_builder.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/base/sort.h"
#include "core/base/union_find.h"
#include "core/dynamics/direct/row_layout.h"

namespace physd::internal {

namespace {

// In products of two blocks: what a constraint costs the direct solver besides
// the factorisation, and what each unit of `max_effort` allows it.
constexpr int kWorkOfConstraint = 6;
constexpr int kWorkOfEffort = 2;
// In a configured substep it may do that much work this many times.
constexpr int kRoundsInSubstep = 16;

// Smaller for a joint that holds more. A rigid limit counts for half of a
// locked axis.
uint32_t FreedomOf(const Joint& joint) {
  uint32_t freedom = 4 * kMostJointParts;
  for (const JointPart& part : joint.parts) {
    if (part.rigid == 0 || part.code.kind <= PartKind::kSpring) continue;
    freedom -=
        part.code.kind == PartKind::kLimit ? 1 : 2 * RowsOfPart(part.code);
  }
  return freedom;
}

}  // namespace

void SystemBuilder::Choose(uint32_t body) {
  const Body& record = state_->bodies[body];
  if (!record.dynamic() || !record.awake() ||
      vertex_of_slot_[record.slot] != kNone)
    return;
  vertex_of_slot_[record.slot] = 0;
  bodies_.push_back(body);
}

void SystemBuilder::FollowJoints() {
  for (size_t i = 0; i < bodies_.size(); ++i) {
    const uint32_t body = bodies_[i];
    for (const uint32_t index : state_->body_details[body].joints) {
      const Joint& joint = state_->joints[index];
      Choose(joint.body_a + joint.body_b - body);
    }
  }
}

inline uint32_t SystemBuilder::VertexOf(const ListedManifold& listed) const {
  const bool taken =
      state_->tuning.rigid_contacts &&
      (listed.ground() || vertex_of_slot_[listed.slot_a] != kNone);
  return taken ? vertex_of_slot_[listed.slot_b] : kNone;
}

inline uint32_t SystemBuilder::VertexOf(const ListedJoint& listed) const {
  return vertex_of_slot_[state_->bodies[listed.body].slot];
}

void SystemBuilder::Unite(uint32_t slot_a, uint32_t slot_b) {
  const uint32_t first = FindRoot(parents_, vertex_of_slot_[slot_a]);
  const uint32_t second = FindRoot(parents_, vertex_of_slot_[slot_b]);
  parents_[std::max(first, second)] = std::min(first, second);
}

void SystemBuilder::FindSystems(const ConstraintGraph& graph) {
  parents_.resize(bodies_.size());
  std::iota(parents_.begin(), parents_.end(), 0);
  graph.ForEachList([&](const ArenaList<ListedManifold>& list) {
    for (const ListedManifold& listed : list.items()) {
      if (!listed.ground() && VertexOf(listed) != kNone)
        Unite(listed.slot_a, listed.slot_b);
    }
  });
  for (const ListedJoint& listed : graph.joints()) {
    if (listed.partner_is_dynamic && VertexOf(listed) != kNone)
      Unite(state_->bodies[listed.body].slot,
            state_->bodies[listed.partner].slot);
  }
  system_of_vertex_.resize(bodies_.size());
  for (uint32_t vertex = 0; vertex < bodies_.size(); ++vertex) {
    const uint32_t root = FindRoot(parents_, vertex);
    if (root == vertex) {
      if (count_ == systems_.size()) systems_.emplace_back();
      systems_[count_].bodies.clear();
      systems_[count_].manifolds.clear();
      systems_[count_].joints.clear();
      system_of_vertex_[root] = count_++;
    }
    system_of_vertex_[vertex] = system_of_vertex_[root];
    systems_[system_of_vertex_[root]].bodies.push_back(bodies_[vertex]);
  }
}

void SystemBuilder::ListConstraints(const ConstraintGraph& graph) {
  graph.ForEachList([&](const ArenaList<ListedManifold>& list) {
    for (const ListedManifold& listed : list.items()) {
      if (const uint32_t vertex = VertexOf(listed); vertex != kNone)
        systems_[system_of_vertex_[vertex]].manifolds.push_back(listed);
    }
  });
  for (const ListedJoint& listed : graph.joints()) {
    if (const uint32_t vertex = VertexOf(listed); vertex != kNone)
      systems_[system_of_vertex_[vertex]].joints.push_back(listed);
  }
}

// By Kruskal's method. The joints that lock the most make the tree, and among
// equals the earlier ones, so it is a rope or a late addition that gives way.
void SystemBuilder::FindLoops(DirectSystem& system) {
  ranked_joints_.clear();
  for (uint32_t i = 0; i < system.joints.size(); ++i) {
    const uint32_t index = system.joints[i].joint;
    ranked_joints_.emplace_back(
        uint64_t{FreedomOf(state_->joints[index])} << 32 | index, i);
  }
  Sort(ranked_joints_);
  const uint32_t ground = system.bodies.size();
  parents_.resize(ground + 1);
  std::iota(parents_.begin(), parents_.end(), 0);
  const auto root_of = [&](uint32_t index) {
    const Body& body = state_->bodies[index];
    return FindRoot(parents_,
                    body.dynamic() ? node_of_slot_[body.slot] : ground);
  };
  system.closes_loop.resize(system.joints.size());
  for (const auto& [rank, i] : ranked_joints_) {
    const uint32_t first = root_of(system.joints[i].body);
    const uint32_t second = root_of(system.joints[i].partner);
    system.closes_loop[i] = first == second ? 1 : 0;
    parents_[std::max(first, second)] = std::min(first, second);
  }
}

// Slots and the order of the lists depend on the threads, so neither may show.
bool SystemBuilder::Order(DirectSystem& system) {
  Sort(system.manifolds, {}, [](const ListedManifold& listed) {
    return std::tuple(listed.ground(), listed.manifold->contact,
                      listed.manifold);
  });
  Sort(system.joints, {}, [](const ListedJoint& listed) {
    return uint64_t{listed.program} << 32 | listed.joint;
  });
  const auto node_of = [&](uint32_t body) -> uint32_t& {
    return node_of_slot_[state_->bodies[body].slot];
  };
  for (uint32_t i = 0; i < system.bodies.size(); ++i)
    node_of(system.bodies[i]) = i;
  edges_.clear();
  for (const ListedManifold& listed : system.manifolds) {
    if (!listed.ground())
      edges_.emplace_back(node_of_slot_[listed.slot_a],
                          node_of_slot_[listed.slot_b]);
  }
  for (const ListedJoint& listed : system.joints) {
    if (listed.partner_is_dynamic)
      edges_.emplace_back(node_of(listed.body), node_of(listed.partner));
  }
  const WorldSettings& settings = state_->settings;
  const size_t constraints =
      std::max<size_t>(1, system.manifolds.size() + system.joints.size());
  const size_t allowed = constraints * kWorkOfEffort * settings.max_effort;
  const size_t fixed = constraints * kWorkOfConstraint;
  if (!elimination_.Run(system.bodies.size(), edges_, allowed - fixed,
                        system.pattern))
    return false;
  system.most_factorizations = kRoundsInSubstep * settings.substeps * allowed /
                               (fixed + system.pattern.work);
  parents_ = system.bodies;
  for (uint32_t i = 0; i < parents_.size(); ++i)
    system.bodies[node_of(parents_[i]) = elimination_.NodeOf(i)] = parents_[i];
  system.node_of_slot = node_of_slot_.data();
  FindLoops(system);
  return true;
}

void SystemBuilder::Run(const State& state, std::span<const uint32_t> chosen,
                        ConstraintGraph& graph) {
  state_ = &state;
  count_ = 0;
  refused_.clear();
  if (chosen.empty()) return;
  bodies_.clear();
  vertex_of_slot_.assign(state.awake_bodies.size(), kNone);
  node_of_slot_.resize(state.awake_bodies.size());
  for (const uint32_t body : chosen) Choose(body);
  if (kWorkOfEffort * state.settings.max_effort <= kWorkOfConstraint)
    return refused_.swap(bodies_);
  FollowJoints();
  Sort(bodies_);
  for (uint32_t vertex = 0; vertex < bodies_.size(); ++vertex)
    vertex_of_slot_[state.bodies[bodies_[vertex]].slot] = vertex;
  FindSystems(graph);
  ListConstraints(graph);
  const size_t found = std::exchange(count_, 0);
  for (size_t i = 0; i < found; ++i) {
    if (Order(systems_[i])) {
      std::swap(systems_[count_++], systems_[i]);
      continue;
    }
    for (const uint32_t body : systems_[i].bodies) {
      vertex_of_slot_[state.bodies[body].slot] = kNone;
      refused_.push_back(body);
    }
  }
  const auto is_taken = [&](const auto& listed) {
    return VertexOf(listed) != kNone;
  };
  graph.TakeManifolds(is_taken);
  graph.TakeJoints(is_taken);
}

}  // namespace physd::internal
