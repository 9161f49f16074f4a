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

bool MayBeRemoved(const State& state, const AwakeContact& awake) {
  const Collider& a = state.colliders[awake.collider_a];
  const Collider& b = state.colliders[awake.collider_b];
  return !a.bounds.Overlaps(b.bounds) || !state.bodies[b.body].awake();
}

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

// Asks for no more of the record than the update is likely to read: see Contact
// for its layout. A pair that was collided last time probably will be again.
void PrefetchContact(const State& state, const AwakeContact& awake) {
  const Contact& contact = state.contacts[awake.contact];
  Prefetch<2>(contact);
  if (!awake.quiet) Prefetch<3>(contact);
  if (awake.recycled) return;
  awake.quiet ? Prefetch<1>(contact.simplex_count) : Prefetch<7>(contact);
  Prefetch<2>(state.colliders[awake.collider_a]);
  Prefetch<2>(state.colliders[awake.collider_b]);
}

}  // namespace

inline void NarrowPhase::Submit(State& state, Contact& contact, int worker) {
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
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

inline void NarrowPhase::Update(State& state, AwakeContact& awake, bool near,
                                int worker) {
  const uint32_t index = awake.contact;
  Contact& contact = state.contacts[index];
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  std::vector<StateChange>& changes = workers_[worker].changes;
  if (!a.awake() && !b.awake() && !contact.stale) {
    changes.push_back({index, StateChange::kAsleep});
    return;
  }
  if (!near && contact.manifolds.empty() &&
      !state.colliders[contact.collider_a].bounds.Overlaps(
          state.colliders[contact.collider_b].bounds)) {
    changes.push_back({index, StateChange::kApart});
    return;
  }
  ContactUpdate update;
  float drift = 0;
  const bool fresh = !Recycle(state.tuning, a, b, contact, drift);
  if (fresh)
    update = UpdateContact(state, index, contact, workers_[worker].scratch);
  buried_contacts_.Note(index, contact, worker);
  if (contact.level &&
      Intrudes(state, contact, contact.clearance - (fresh ? 0 : drift)))
    workers_[worker].intruded.push_back(contact.body_b);
  awake.recycled = !fresh;
  awake.quiet = contact.manifolds.empty() && !contact.touching;
  if (update.changed ||
      (!contact.manifolds.empty() && (Sleeps(a) || Sleeps(b)))) {
    changes.push_back({index, StateChange::kChanged, update.spare_colors});
  } else {
    Submit(state, contact, worker);
  }
}

// Most pairs cannot meet in this step, and are not read. Now and then, their
// colliders tell whether they have parted or gone to sleep.
void NarrowPhase::UpdateRange(State& state, const BroadPhase& broad_phase,
                              std::span<AwakeContact> range, int worker) {
  constexpr size_t kStepsBetweenLooks = 8;

  // Each is a place in the range, followed by a bit for being near.
  std::vector<uint32_t>& due = workers_[worker].due;
  due.resize(range.size());
  size_t count = 0;
  for (size_t i = 0; i < range.size(); ++i) {
    const AwakeContact& awake = range[i];
    const bool near = broad_phase.MayTouch(awake.collider_a, awake.collider_b);
    const bool turn = (awake.contact + state.tick) % kStepsBetweenLooks == 0 &&
                      MayBeRemoved(state, awake);
    due[count] = i << 1 | static_cast<size_t>(near);
    count += static_cast<size_t>(!awake.quiet) | static_cast<size_t>(near) |
             static_cast<size_t>(turn);
  }
  ForEachPrefetched(
      std::span(due).first(count),
      [&](uint32_t i) { PrefetchContact(state, range[i >> 1]); },
      [&](uint32_t i) { Update(state, range[i >> 1], (i & 1) != 0, worker); });
}

void NarrowPhase::RemoveParted(State& state) {
  ForEachPrefetched(
      changes_,
      [&](const StateChange& change) {
        Prefetch<7>(state.contacts[change.contact]);
      },
      [&](const StateChange& change) {
        const Contact& contact = state.contacts[change.contact];
        if (change.kind == StateChange::kApart) {
          DestroyContact(state, change.contact, EndReason::kSeparated);
        } else if (change.kind == StateChange::kAsleep) {
          ListAsAsleep(state, change.contact);
        } else {
          // For AddToGraph.
          Prefetch<2>(state.bodies[contact.body_a]);
          Prefetch<2>(state.bodies[contact.body_b]);
        }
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

void NarrowPhase::Run(State& state, const BroadPhase& broad_phase,
                      WorkerGroup& workers) {
  workers_.Fit(workers);
  bins_.Fit(workers);
  buried_contacts_.Begin(state, workers);
  touch_candidates_.clear();
  // Waking an island lists more contacts, which may wake another.
  for (size_t done = 0; done < state.awake_contacts.size();) {
    const size_t count = state.awake_contacts.size() - done;
    workers.ForEach(count, state.hooks.contact_filter ? count : 64,
                    [&](size_t begin, size_t end, int worker) {
                      UpdateRange(state, broad_phase,
                                  std::span(state.awake_contacts)
                                      .subspan(done + begin, end - begin),
                                  worker);
                    });
    changes_.clear();
    workers_.Merge(&Worker::changes, changes_);
    RemoveParted(state);
    done = state.awake_contacts.size();
    for (const StateChange& change : changes_) {
      if (change.kind == StateChange::kChanged) AddToGraph(state, change);
    }
    for (const StateChange& change : changes_) {
      if (change.kind != StateChange::kChanged) continue;
      Contact& contact = state.contacts[change.contact];
      Submit(state, contact,
             workers.WorkerOf(state.bodies[contact.body_b].slot,
                              state.awake_bodies.size()));
    }
  }
  buried_contacts_.Run(state, workers);
  intruded_.clear();
  workers_.Merge(&Worker::intruded, intruded_);
  intruded_.erase(std::ranges::unique(intruded_).begin(), intruded_.end());
  state.contacts_changed = false;
}

}  // namespace physd::internal
