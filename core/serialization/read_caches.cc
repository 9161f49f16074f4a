#include <vector>

#include "core/serialization/caches.h"
#include "core/serialization/component_caches.h"
#include "core/serialization/fields.h"
#include "core/state/colors.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

// No edit or step puts a body farther out or makes it faster, and the rest of
// the code counts on it.
bool IsPlaced(const Body& body) {
  constexpr double kFarthest = 8 * kLargestCoordinate;
  return length(body.center) < kFarthest &&
         length(DVec3(body.local_center)) < kFarthest &&
         IsUnit(body.rotation) &&
         length(body.linear) + length(body.angular) < kOverflowSpeed;
}

class CacheReader {
 public:
  CacheReader(const State& defined, Reader& reader, State& state)
      : defined_(defined), reader_(reader), state_(state) {}

  void Run(BroadPhase& broad_phase) {
    ReadPool(state_.bodies, state_.body_details, kWorldBody + 1,
             [&](uint32_t index) { ReadBody(index); });
    ReadPool(state_.colliders, state_.collider_definitions, 0,
             [&](uint32_t index) { ReadCollider(index); });
    if (!reader_.Require(
            state_.body_of_id.size() == defined_.body_of_id.size() &&
            state_.collider_of_id.size() == defined_.collider_of_id.size()))
      return;
    LinkBodies();
    state_.collider_bounds.resize(state_.colliders.end());
    broad_phase.MakeRoom(state_);
    BroadPhase::Transfer(reader_, broad_phase);
    // A world that has blown up may hold anything in its impulses, but not
    // here.
    if (!reader_.Require(reader_.finite() && broad_phase.IsPlausible())) return;
    broad_phase.Rebuild(state_);
    state_.fresh_colliders = ReadIndices(state_.colliders.end());
    reader_(state_.contacts_changed, state_.characters_unsettled);

    ReadPool(state_.joints, state_.joint_details, 0,
             [&](uint32_t index) { ReadJoint(index); });
    if (!reader_.Require(state_.joint_of_id.size() ==
                         defined_.joint_of_id.size()))
      return;
    PlaceJoints();
    Pool<char> no_details;
    ReadPool(state_.contacts, no_details, 0,
             [&](uint32_t index) { ReadContact(index); });
    if (reader_.ok()) PlaceContacts();
    ReadNearPairs(broad_phase.pairs());
    ReadLifts();
    ReadSleepers(state_.sleep_requests, /*awake=*/true);
    ReadSleepers(state_.asleep_on_request, /*awake=*/false);
    ReadComponents(defined_, reader_, state_);
  }

 private:
  bool IsLive(uint32_t collider) const {
    return collider < state_.colliders.end() &&
           state_.colliders[collider].shape != nullptr;
  }

  void ReadNearPairs(PairFinder& finder) {
    uint64_t last_key = 0;
    for (uint32_t left = reader_.Count(); left > 0 && reader_.ok(); --left) {
      const auto a = reader_.Next<uint32_t>();
      const auto b = reader_.Next<uint32_t>();
      NearPair pair = {a, b, reader_.Next<bool>()};
      reader_(pair.axis, pair.level, pair.simplex, pair.simplex_count);
      reader_.Require(pair.simplex_count <= pair.simplex.size());
      if (reader_.Require(IsLive(a) && IsLive(b) &&
                          MayBeNearPair(state_, a, b) &&
                          std::exchange(last_key, pair.key()) < pair.key() &&
                          !state_.paired_colliders.contains(pair.key())))
        finder.AddIfNear(pair);
    }
  }

  void ReadLifts() {
    for (uint32_t left = reader_.Count(); left > 0 && reader_.ok(); --left) {
      const uint32_t body = state_.BodyOrWorld(reader_.Next<BodyId>());
      const auto height = reader_.Next<float>();
      reader_.Require(body != kWorldBody && height > 0 &&
                      height <= kLargestCoordinate);
      state_.lifts[body] = height;
    }
  }

  void ReadSleepers(absl::btree_set<uint32_t>& bodies, bool awake) {
    for (uint32_t left = reader_.Count(); left > 0 && reader_.ok(); --left) {
      const uint32_t index = state_.BodyOrWorld(reader_.Next<BodyId>());
      const Body& body = state_.bodies[index];
      reader_.Require(body.dynamic() && body.awake() == awake);
      bodies.insert(index);
    }
  }

  std::vector<uint32_t> ReadIndices(uint32_t end) {
    std::vector<uint32_t> indices(reader_.Count());
    reader_(indices);
    for (const uint32_t index : indices) reader_.Require(index < end);
    return reader_.ok() ? indices : std::vector<uint32_t>();
  }

  // Indices below `first` are in use, and were not written.
  template <typename Records, typename Details, typename Read>
  void ReadPool(Records& pool, Details& details, uint32_t first, Read read) {
    const uint32_t end = reader_.Count();
    const std::vector<uint32_t> free = ReadIndices(end);
    std::vector<bool> is_free(end);
    for (const uint32_t index : free) {
      reader_.Require(index >= first && !is_free[index]);
      is_free[index] = true;
    }
    reader_.Require(end >= first);
    for (uint32_t index = 0; index < end && reader_.ok(); ++index) {
      pool.Append(!is_free[index]);
      details.Append(!is_free[index]);
      if (index >= first && !is_free[index]) read(index);
    }
    pool.SetFree(free);
    details.SetFree(free);
  }

  // Reads an id, and returns its index among the definitions, or kNone.
  template <typename Id>
  uint32_t Claim(const absl::flat_hash_map<Id, uint32_t>& defined,
                 absl::flat_hash_map<Id, uint32_t>& indices, uint32_t index) {
    if (indices.empty()) indices.reserve(defined.size());
    const auto found = defined.find(reader_.Next<Id>());
    return reader_.Require(found != defined.end() &&
                           indices.emplace(found->first, index).second)
               ? found->second
               : kNone;
  }

  uint32_t BodyFor(uint32_t defined_index) const {
    return state_.BodyOrWorld(defined_.bodies[defined_index].id);
  }

  void ReadBody(uint32_t index) {
    const uint32_t source =
        Claim(defined_.body_of_id, state_.body_of_id, index);
    if (source == kNone) return;
    Body& body = state_.bodies[index] = defined_.bodies[source];
    state_.body_details[index].properties =
        defined_.body_details[source].properties;
    const bool awake = reader_.Next<bool>();
    const auto island = reader_.Next<uint32_t>();
    BodyFields(reader_, body);
    reader_.Require(IsPlaced(body));
    reader_.Require(awake ? body.type != BodyType::kStatic && island == kNone
                          : body.dynamic() == (island != kNone));
    body.colors = 0;
    body.slot = awake ? state_.awake_bodies.size() : 0;
    if (awake) state_.awake_bodies.push_back(index);
    body.island = kNone;
    if (island == kNone) return;
    const auto [entry, added] = islands_.try_emplace(island);
    if (added) entry->second = state_.islands.Add();
    state_.islands[body.island = entry->second].push_back(index);
  }

  void ReadCollider(uint32_t index) {
    const uint32_t source =
        Claim(defined_.collider_of_id, state_.collider_of_id, index);
    if (source == kNone) return;
    Collider& collider = state_.colliders[index];
    static_cast<ColliderForm&>(collider) = defined_.colliders[source];
    collider.type = defined_.colliders[source].type;
    collider.reacts = defined_.colliders[source].reacts;
    collider.medium = defined_.colliders[source].medium;
    collider.selective = defined_.colliders[source].selective;
    collider.body = BodyFor(defined_.colliders[source].body);
    state_.collider_definitions[index] = defined_.collider_definitions[source];
    state_.collider_bounds.resize(index + 1);
    ColliderFields(reader_, collider, state_.collider_bounds[index]);
  }

  void LinkBodies() {
    for (uint32_t index = 0; index < state_.bodies.end(); ++index) {
      for (uint32_t& collider : state_.bodies[index].colliders)
        collider = state_.collider_of_id.at(defined_.colliders[collider].id);
    }
    for (const auto& [body, target] : defined_.targets) {
      reader_.Require(state_.bodies[BodyFor(body)].awake());
      state_.targets[BodyFor(body)] = target;
    }
    for (const auto& [body, character] : defined_.characters)
      state_.characters[BodyFor(body)] = character;
    for (const UserConstraint& user : defined_.constraints)
      state_.constraints.push_back(
          {user.constraint, BodyFor(user.body_a), BodyFor(user.body_b)});
  }

  void ClaimColor(Body& a, Body& b, int color, bool ground) {
    if (!reader_.Require(color < kColorCount &&
                         (color >= kFirstGroundColor) == ground) ||
        IsOverflow(color))
      return;
    const uint64_t bit = uint64_t{1} << color;
    reader_.Require(((a.colors | b.colors) & bit) == 0);
    if (a.dynamic()) a.colors |= bit;
    if (b.dynamic()) b.colors |= bit;
  }

  void ReadJoint(uint32_t index) {
    const uint32_t source =
        Claim(defined_.joint_of_id, state_.joint_of_id, index);
    if (source == kNone) return;
    Joint& joint = state_.joints[index] = defined_.joints[source];
    state_.joint_details[index] = defined_.joint_details[source];
    JointFields(reader_, joint);
    Body& a = state_.bodies[joint.body_a = BodyFor(joint.body_a)];
    Body& b = state_.bodies[joint.body_b = BodyFor(joint.body_b)];
    ClaimColor(a, b, joint.color, false);
    reader_.Require(!a.dynamic() || !b.dynamic() || a.island == b.island ||
                    state_.settings.collision_only);
    if (!state_.joint_details[index].rest->collide_connected)
      ++state_.joints_between_bodies[PairKey(joint.body_a, joint.body_b)];
    state_.body_details[joint.body_a].joints.push_back(kNone);
    state_.body_details[joint.body_b].joints.push_back(kNone);
    joint.listed = state_.joints_changed = true;
    state_.awake_joints.push_back(index);
  }

  void ReadContact(uint32_t index) {
    Contact& contact = state_.contacts[index];
    reader_(contact.collider_a, contact.collider_b);
    if (!reader_.Require(IsLive(contact.collider_a) &&
                         IsLive(contact.collider_b)))
      return;
    Collider& a = state_.colliders[contact.collider_a];
    Collider& b = state_.colliders[contact.collider_b];
    contact.body_a = a.body;
    contact.body_b = b.body;
    contact.overlap_only = IsOverlapOnly(state_, a, b);
    contact.sensor = a.sensor || b.sensor;
    reader_.Require(MayMeet(state_, a, b) &&
                    (contact.overlap_only || state_.bodies[b.body].dynamic()) &&
                    state_.paired_colliders
                        .insert(PairKey(contact.collider_a, contact.collider_b))
                        .second);
    NoteLevel(state_, contact);
    a.contacts.push_back(kNone);
    b.contacts.push_back(kNone);

    if (reader_.Next<bool>()) ListAsAwake(state_, index);
    contact.manifolds.resize(reader_.Next<uint8_t>());
    reader_(contact.position_a, contact.position_b);
    const auto touch = reader_.Next<uint8_t>();
    contact.touching = touch > 0;
    contact.settling_steps = touch > 0 ? touch - 1 : 0;
    state_.touches_settling |= contact.settling_steps > 0;
    ContactFields(reader_, contact);
    reader_.Require(IsUnit(contact.rotation_a) && IsUnit(contact.rotation_b) &&
                    contact.kinds < 64 &&
                    contact.simplex_count <= contact.simplex.size() &&
                    (contact.manifolds.empty() ? !contact.reusable
                                               : !contact.overlap_only));
    for (Manifold& manifold : contact.manifolds) {
      ManifoldFields(reader_, manifold);
      manifold.contact = index;
      reader_.Require(manifold.point_count >= 1 && manifold.point_count <= 4 &&
                      std::abs(manifold.dominance) <= 1);
      ClaimColor(state_.bodies[a.body], state_.bodies[b.body], manifold.color,
                 !state_.bodies[a.body].dynamic());
    }
  }

  // A list has as many places as items, so none is left empty.
  template <typename List>
  void Place(List& list, uint32_t position, uint32_t item) {
    if (reader_.Require(position < list.size() && list[position] == kNone))
      list[position] = item;
  }

  void PlaceJoints() {
    for (const uint32_t index : state_.awake_joints) {
      const Joint& joint = state_.joints[index];
      Place(state_.body_details[joint.body_a].joints, joint.position_a, index);
      Place(state_.body_details[joint.body_b].joints, joint.position_b, index);
    }
  }

  void PlaceContacts() {
    for (uint32_t index = 0; index < state_.contacts.end(); ++index) {
      const Contact& contact = state_.contacts[index];
      if (!contact.in_use()) continue;
      Place(state_.colliders[contact.collider_a].contacts, contact.position_a,
            index);
      Place(state_.colliders[contact.collider_b].contacts, contact.position_b,
            index);
    }
  }

  const State& defined_;
  Reader& reader_;
  State& state_;
  // By the name under which they were written.
  absl::flat_hash_map<uint32_t, uint32_t> islands_;
};

}  // namespace

void ReadCaches(const State& defined, Reader& reader, State& state,
                BroadPhase& broad_phase) {
  state.settings = defined.settings;
  state.tuning = defined.tuning;
  state.hooks = defined.hooks;
  state.tick = defined.tick;
  state.sensor_count = defined.sensor_count;
  state.reaction_count = defined.reaction_count;
  CacheReader(defined, reader, state).Run(broad_phase);
}

}  // namespace physd::internal
