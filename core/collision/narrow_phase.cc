#include "core/collision/narrow_phase.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/collision/contact_update.h"
#include "core/collision/recycling.h"
#include "core/collision/sweeps/guard.h"
#include "core/state/colors.h"
#include "core/state/contact_graph.h"
#include "core/state/waking.h"

namespace physd::internal {

namespace {

bool Sleeps(const Body& body) { return body.dynamic() && !body.awake(); }

// The pair is about to meet, and one of its bodies has another constraint with
// a dynamic body.
bool MayStartChainOfHits(const Tuning& tuning, const Body& a, const Body& b,
                         const Manifold& manifold) {
  constexpr uint64_t kDynamicColors = (uint64_t{1} << kFirstGroundColor) - 1;
  const float speed =
      dot(a.VelocityAt(manifold.arm_a) - b.VelocityAt(manifold.arm_b),
          manifold.normal);
  return speed > tuning.restitution_threshold &&
         speed * tuning.step_seconds > manifold.LeastSeparation() &&
         std::popcount((a.colors | b.colors) & kDynamicColors) > 1;
}

}  // namespace

inline void NarrowPhase::Submit(State& state, Contact& contact, const Body& a,
                                const Body& b, int worker) {
  for (Manifold& manifold : contact.manifolds) {
    PHYSD_ASSERT(b.awake() && manifold.color != Manifold::kNoColor);
    bins_[worker].Add(manifold, a.slot, b.slot);
    NoteStrains(state, contact, manifold, a.jointed || b.jointed,
                bins_[worker].strains);
    if (PassesHitsOn(manifold) &&
        MayStartChainOfHits(state.tuning, a, b, manifold))
      bins_[worker].hits.push_back(manifold.contact);
  }
}

// `gap` is a lower bound on the distance between the colliders.
inline void NarrowPhase::Finish(State& state, uint32_t index, Contact& contact,
                                const ContactUpdate& update, float gap,
                                int worker) {
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  Worker& lists = workers_[worker];
  buried_contacts_.Note(contact, worker);
  if (contact.level && Intrudes(state, a, proxies_[contact.collider_a], b,
                                contact.collider_b, gap))
    lists.intruded.push_back(contact.body_b);
  if (update.parted) {
    lists.changes.push_back({index, StateChange::kApart, update.spare_colors});
  } else if (update.changed ||
             (!contact.manifolds.empty() && (Sleeps(a) || Sleeps(b)))) {
    lists.changes.push_back(
        {index, StateChange::kChanged, update.spare_colors});
  } else {
    Submit(state, contact, a, b, worker);
  }
}

void NarrowPhase::CollideAnew(State& state, const AwakeContact& awake,
                              int worker) {
  Contact& contact = state.contacts[awake.contact];
  if (!state.bodies[awake.body_a].awake() &&
      !state.bodies[awake.body_b].awake() && !contact.stale) {
    workers_[worker].changes.push_back({awake.contact, StateChange::kAsleep});
    return;
  }
  const ContactUpdate update =
      UpdateContact(state, awake.contact, contact, workers_[worker].scratch);
  Finish(state, awake.contact, contact, update, contact.clearance, worker);
}

// Adds to `due` the contacts that cannot be recycled.
void NarrowPhase::Recycle(State& state, std::span<const AwakeContact> rest,
                          size_t count, int worker, DueContacts& due) {
  std::array<float, kBlock> drifts;
  RecycleContacts(state, rest, count, drifts.data());
  for (size_t i = 0; i < count; ++i) {
    Contact& contact = state.contacts[rest[i].contact];
    if (drifts[i] >= 0) {
      Finish(state, rest[i].contact, contact, {}, contact.clearance - drifts[i],
             worker);
      continue;
    }
    due.Add(&rest[i], contact.kinds);
    Prefetch<7>(contact);
    Prefetch<2>(state.colliders[contact.collider_a]);
    Prefetch<2>(state.colliders[contact.collider_b]);
  }
}

void NarrowPhase::UpdateRange(State& state, std::span<const AwakeContact> range,
                              int worker) {
  while (!range.empty()) {
    DueContacts due;
    while (!range.empty() && due.room() >= kBlock) {
      const size_t count = std::min(kBlock, range.size());
      Recycle(state, range, count, worker, due);
      range = range.subspan(count);
    }
    due.ForEach(
        [&](const AwakeContact* awake) { CollideAnew(state, *awake, worker); });
  }
}

void NarrowPhase::Demote(State& state, BroadPhase& broad_phase,
                         const StateChange& change) {
  const Contact& contact = state.contacts[change.contact];
  Body& b = state.bodies[contact.body_b];
  state.bodies[contact.body_a].colors &= ~change.spare_colors;
  b.colors &= ~change.spare_colors;
  if (contact.level && b.awake()) broad_phase.NoteNearLevel(contact.collider_b);
  broad_phase.pairs().AddIfNear(
      NearPairOf(state, broad_phase.proxies(), contact));
  DestroyContact(state, change.contact, EndReason::kSeparated);
}

void NarrowPhase::RemoveParted(State& state, BroadPhase& broad_phase) {
  ForEachPrefetched(
      changes_,
      [&](const StateChange& change) {
        Prefetch<7>(state.contacts[change.contact]);
      },
      [&](const StateChange& change) {
        if (change.kind == StateChange::kApart)
          Demote(state, broad_phase, change);
        if (change.kind == StateChange::kAsleep)
          ListAsAsleep(state, change.contact);
      });
}

void NarrowPhase::AddToGraph(State& state, const StateChange& change) {
  Contact& contact = state.contacts[change.contact];
  Body& a = state.bodies[contact.body_a];
  Body& b = state.bodies[contact.body_b];
  a.colors &= ~change.spare_colors;
  b.colors &= ~change.spare_colors;
  if (contact.touching) touch_candidates_.push_back(change.contact);
  if (Sleeps(a)) Wake(state, contact.body_a);
  if (Sleeps(b)) Wake(state, contact.body_b);
  for (Manifold& manifold : contact.manifolds) {
    if (manifold.color == Manifold::kNoColor)
      manifold.color = TakeColor(a, b, !a.dynamic());
  }
}

void NarrowPhase::Run(State& state, BroadPhase& broad_phase,
                      WorkerGroup& workers) {
  workers_.Fit(workers);
  bins_.Fit(workers);
  buried_contacts_.Begin(state, workers);
  proxies_ = broad_phase.proxies();
  touch_candidates_.clear();
  intruded_.clear();
  near_pairs_.Run(state, broad_phase, workers, intruded_);
  // Waking an island lists more contacts, which may wake another.
  for (size_t done = 0; done < state.awake_contacts.size();) {
    const size_t count = state.awake_contacts.size() - done;
    workers.ForEach(count, state.hooks.contact_filter ? count : 128,
                    [&](size_t begin, size_t end, int worker) {
                      UpdateRange(state,
                                  std::span(state.awake_contacts)
                                      .subspan(done + begin, end - begin),
                                  worker);
                    });
    changes_.clear();
    workers_.Merge(&Worker::changes, changes_);
    RemoveParted(state, broad_phase);
    done = state.awake_contacts.size();
    for (const StateChange& change : changes_) {
      if (change.kind == StateChange::kChanged) AddToGraph(state, change);
    }
    for (const StateChange& change : changes_) {
      if (change.kind != StateChange::kChanged) continue;
      Contact& contact = state.contacts[change.contact];
      const Body& b = state.bodies[contact.body_b];
      Submit(state, contact, state.bodies[contact.body_a], b,
             workers.WorkerOf(b.slot, state.awake_bodies.size()));
    }
  }
  buried_contacts_.Run(state, workers);
  workers_.Merge(&Worker::intruded, intruded_);
  intruded_.erase(std::ranges::unique(intruded_).begin(), intruded_.end());
  state.contacts_changed = false;
}

}  // namespace physd::internal
