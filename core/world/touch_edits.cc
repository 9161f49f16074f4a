// Giving a rebuilt world the touches of the one that it was rebuilt from.
#include <span>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/collision/restored_touches.h"
#include "core/state/contact_graph.h"
#include "core/world/edits.h"
#include "physd/world.h"

namespace physd {

namespace internal {
namespace {

// By the PairKey of their colliders.
using ContactsByPair = absl::flat_hash_map<uint64_t, uint32_t>;

// A world that has just been rebuilt has none.
ContactsByPair IndexContacts(const State& state) {
  ContactsByPair contacts;
  for (uint32_t index = 0; index < state.contacts.end(); ++index) {
    const Contact& contact = state.contacts[index];
    if (contact.in_use())
      contacts.emplace(PairKey(contact.collider_a, contact.collider_b), index);
  }
  return contacts;
}

absl::Status CheckPairs(
    const State& state, const ContactsByPair& contacts,
    std::span<const std::pair<ColliderId, ColliderId>> pairs) {
  absl::flat_hash_set<uint64_t> listed;
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto field = [&] { return absl::StrCat("pairs[", i, "]"); };
    const auto message = [&](const char* problem) {
      return absl::StrCat("colliders ", static_cast<uint64_t>(pairs[i].first),
                          " and ", static_cast<uint64_t>(pairs[i].second), " ",
                          problem);
    };
    const uint32_t a = IndexOf(state.collider_of_id, pairs[i].first);
    const uint32_t b = IndexOf(state.collider_of_id, pairs[i].second);
    if (a == kNone) return Unknown(pairs[i].first, field().c_str());
    if (b == kNone) return Unknown(pairs[i].second, field().c_str());
    if (state.colliders[a].body == state.colliders[b].body)
      return AtField(field(),
                     absl::InvalidArgumentError(message("are of one body")));
    if (!listed.insert(PairKey(a, b)).second)
      return AtField(field(),
                     absl::InvalidArgumentError(message("are listed twice")));
    const auto found = contacts.find(PairKey(a, b));
    if (found != contacts.end() && state.contacts[found->second].touching)
      return AtField(field(),
                     absl::AlreadyExistsError(message("already touch")));
  }
  return absl::OkStatus();
}

void RestorePair(Simulation& simulation, const ContactsByPair& contacts,
                 uint32_t a, uint32_t b) {
  State& state = simulation.state;
  if (!MayMeet(state, state.colliders[a], state.colliders[b])) {
    state.events.emplace_back(
        CollisionEnded{PairOf(state, a, b), EndReason::kFiltered});
    return;
  }
  const auto found = contacts.find(PairKey(a, b));
  RestoreTouch(state, found != contacts.end()
                          ? found->second
                          : ForceContact(state, simulation.broad_phase, a, b));
}

}  // namespace
}  // namespace internal

absl::Status World::RestoreTouches(
    std::span<const std::pair<ColliderId, ColliderId>> pairs) {
  internal::State& state = simulation_->state;
  const internal::ContactsByPair contacts = internal::IndexContacts(state);
  if (absl::Status status = internal::CheckPairs(state, contacts, pairs);
      !status.ok())
    return status;
  for (const auto& [a, b] : pairs) {
    internal::RestorePair(*simulation_, contacts, state.collider_of_id.at(a),
                          state.collider_of_id.at(b));
  }
  simulation_->rebuilding = false;
  return absl::OkStatus();
}

}  // namespace physd
