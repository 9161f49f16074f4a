#include "core/world/invariants.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/assert.h"
#include "core/state/colors.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

class InvariantChecker {
 public:
  explicit InvariantChecker(const Simulation& simulation)
      : simulation_(simulation),
        state_(simulation.state),
        colors_(state_.bodies.end()),
        level_contacts_(state_.colliders.end()) {}

  // Contacts and joints come first, since they add up what the others store.
  void Run() {
    size_t contacts = 0;
    for (uint32_t index = 0; index < state_.contacts.end(); ++index) {
      if (!state_.contacts[index].in_use()) continue;
      CheckContact(index);
      ++contacts;
    }
    PHYSD_ASSERT(contacts == state_.paired_colliders.size());
    for (const auto& [id, index] : state_.joint_of_id) CheckJoint(index);
    for (const auto& [id, index] : state_.body_of_id) CheckBody(id, index);
    for (const auto& [id, index] : state_.collider_of_id)
      CheckCollider(id, index);
    CheckLists();
    CheckNearPairs();
  }

 private:
  // No two constraints of one colour move the same body.
  void ClaimColor(uint32_t body_a, uint32_t body_b, int color) {
    PHYSD_ASSERT(color < kColorCount);
    for (const uint32_t body : {body_a, body_b}) {
      if (IsOverflow(color) || !state_.bodies[body].dynamic()) continue;
      PHYSD_ASSERT((colors_[body] >> color & 1) == 0);
      colors_[body] |= uint64_t{1} << color;
    }
  }

  void CheckContact(uint32_t index) {
    const Contact& contact = state_.contacts[index];
    const Collider& a = state_.colliders[contact.collider_a];
    const Collider& b = state_.colliders[contact.collider_b];
    PHYSD_ASSERT(a.body == contact.body_a && b.body == contact.body_b);
    PHYSD_ASSERT(a.contacts.at(contact.position_a) == index);
    PHYSD_ASSERT(b.contacts.at(contact.position_b) == index);
    PHYSD_ASSERT(state_.paired_colliders.contains(
        PairKey(contact.collider_a, contact.collider_b)));
    PHYSD_ASSERT(MayMeet(state_, a, b));
    PHYSD_ASSERT(contact.overlap_only == IsOverlapOnly(state_, a, b));
    PHYSD_ASSERT(contact.overlap_only ? contact.manifolds.empty()
                                      : state_.bodies[b.body].dynamic());
    PHYSD_ASSERT(contact.level ==
                 (!contact.overlap_only && !state_.bodies[a.body].dynamic()));
    level_contacts_[contact.collider_b] += contact.level ? 1 : 0;
    const auto& list =
        contact.overlap_only ? state_.awake_overlaps : state_.awake_contacts;
    PHYSD_ASSERT(contact.awake_position == kNone ||
                 list.at(contact.awake_position).contact == index);
    for (const Manifold& manifold : contact.manifolds) {
      PHYSD_ASSERT(manifold.contact == index);
      PHYSD_ASSERT(manifold.point_count >= 1 && manifold.point_count <= 4);
      PHYSD_ASSERT((manifold.color >= kFirstGroundColor) == contact.level);
      ClaimColor(contact.body_a, contact.body_b, manifold.color);
    }
  }

  void CheckJoint(uint32_t index) {
    const Joint& joint = state_.joints[index];
    PHYSD_ASSERT(
        state_.body_details[joint.body_a].joints.at(joint.position_a) == index);
    PHYSD_ASSERT(
        state_.body_details[joint.body_b].joints.at(joint.position_b) == index);
    ClaimColor(joint.body_a, joint.body_b, joint.color);
  }

  void CheckBody(BodyId id, uint32_t index) const {
    const Body& body = state_.bodies[index];
    PHYSD_ASSERT(body.id == id && body.colors == colors_[index]);
    PHYSD_ASSERT(std::isfinite(length(body.center) + length(body.linear) +
                               length(body.angular)));
    PHYSD_ASSERT(body.character == state_.characters.contains(index));
    PHYSD_ASSERT(!body.awake() || (state_.awake_bodies.at(body.slot) == index &&
                                   body.type != BodyType::kStatic));
    PHYSD_ASSERT((body.island != kNone) == (body.dynamic() && !body.awake()));
    for (const uint32_t collider : body.colliders)
      PHYSD_ASSERT(state_.colliders[collider].body == index);
  }

  void CheckCollider(ColliderId id, uint32_t index) const {
    const Collider& collider = state_.colliders[index];
    PHYSD_ASSERT(collider.id == id &&
                 collider.type == state_.bodies[collider.body].type);
    PHYSD_ASSERT(collider.shape ==
                 &state_.collider_definitions[index]->shape.data());
    PHYSD_ASSERT(collider.level_contacts == level_contacts_[index]);
    const Bounds& bounds = state_.collider_bounds[index];
    PHYSD_ASSERT(!std::isfinite(bounds.perimeter()) || bounds.empty() ||
                 simulation_.broad_phase.Holds(state_, index));
  }

  // Of those that the next search will keep, none is listed twice, and none has
  // a contact.
  void CheckNearPairs() const {
    const PairFinder& finder = simulation_.broad_phase.pairs();
    absl::flat_hash_set<uint64_t> listed;
    for (const NearPair& pair : finder.near_pairs()) {
      if (!finder.AreNear(pair.collider_a, pair.collider_b)) continue;
      const uint64_t key = PairKey(pair.collider_a, pair.collider_b);
      PHYSD_ASSERT(listed.insert(key).second &&
                   !state_.paired_colliders.contains(key));
      PHYSD_ASSERT(MayBeNearPair(state_, pair.collider_a, pair.collider_b));
    }
  }

  void CheckLists() const {
    for (uint32_t slot = 0; slot < state_.awake_bodies.size(); ++slot)
      PHYSD_ASSERT(state_.bodies[state_.awake_bodies[slot]].slot == slot);
    for (uint32_t island = 0; island < state_.islands.end(); ++island) {
      for (const uint32_t body : state_.islands[island])
        PHYSD_ASSERT(state_.bodies[body].island == island);
    }
    for (const uint32_t body : state_.asleep_on_request)
      PHYSD_ASSERT(state_.bodies[body].island != kNone);
    for (const auto* list : {&state_.awake_contacts, &state_.awake_overlaps}) {
      for (const AwakeContact& awake : *list) {
        const Contact& contact = state_.contacts[awake.contact];
        PHYSD_ASSERT(&list->at(contact.awake_position) == &awake);
        PHYSD_ASSERT(awake.body_a == contact.body_a &&
                     awake.body_b == contact.body_b);
      }
    }
  }

  const Simulation& simulation_;
  const State& state_;
  // By body, and by collider.
  std::vector<uint64_t> colors_;
  std::vector<uint32_t> level_contacts_;
};

}  // namespace

void CheckInvariants(const Simulation& simulation) {
  InvariantChecker(simulation).Run();
}

}  // namespace physd::internal
