#include "core/collision/narrow_phase.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/scratch.h"
#include "core/collision/contact_update.h"
#include "core/collision/pair_query.h"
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

void NarrowPhase::NoteChange(const State& state, uint32_t index,
                             const Contact& contact,
                             const ContactUpdate& update, int worker) {
  Worker& lists = workers_[worker];
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  lists.changes.push_back(
      {.contact = index,
       .collider_a = contact.collider_a,
       .collider_b = contact.collider_b,
       .is_new = update.is_new,
       .parted = update.parted,
       .touching = contact.touching,
       .wakes = (update.changed || !contact.manifolds.empty()) &&
                (Sleeps(a) || Sleeps(b)),
       .spare_colors = update.spare_colors});
  if (!update.parted) return;
  lists.demoted.push_back(NearPairOf(state, proxies_, contact));
  if (contact.level && b.awake())
    lists.near_level.push_back(contact.collider_b);
}

// `gap` is a lower bound on the distance between the colliders.
inline void NarrowPhase::Finish(State& state, uint32_t index, Contact& contact,
                                const ContactUpdate& update, float gap,
                                int worker) {
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  buried_contacts_.Note(contact, worker);
  if (contact.level && Intrudes(state, a, proxies_[contact.collider_a], b,
                                contact.collider_b, gap))
    workers_[worker].intruded.push_back(contact.body_b);
  if (update.parted || update.changed || update.is_new ||
      (!contact.manifolds.empty() && (Sleeps(a) || Sleeps(b)))) {
    NoteChange(state, index, contact, update, worker);
  } else {
    Submit(state, contact, a, b, worker);
  }
}

void NarrowPhase::CollideAnew(State& state, const DueContacts& due,
                              int worker) {
  std::array<uint32_t, DueContacts::kSize> indices;
  size_t count = 0;
  due.ForEach([&](uint32_t index) { indices[count++] = index; });
  ForEachQuery(
      count,
      [&](size_t i, CollisionQuery& query) {
        SetQuery(state, state.contacts[indices[i]], query);
      },
      [&](size_t i, const CollisionQuery& query) {
        const uint32_t index = indices[i];
        Contact& contact = state.contacts[index];
        const ContactUpdate update = UpdateContact(state, query, index, contact,
                                                   workers_[worker].scratch);
        workers_[worker].mesh_collisions +=
            query.a.shape->mesh || query.b.shape->mesh ? 1 : 0;
        Finish(state, index, contact, update, contact.clearance, worker);
      });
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
    if ((state.bodies[rest[i].body_a].slot |
         state.bodies[rest[i].body_b].slot) == 0 &&
        !contact.stale) {
      workers_[worker].changes.push_back(
          {.contact = rest[i].contact, .asleep = true});
      continue;
    }
    due.Add(rest[i].contact, contact.kinds);
    Prefetch<6>(contact);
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
    CollideAnew(state, due, worker);
  }
}

void NarrowPhase::UpdateAll(State& state,
                            std::span<const AwakeContact> contacts,
                            WorkerGroup& workers) {
  // Even a short list gives each worker several tasks, since a few contacts
  // with a mesh can be most of a step.
  const size_t grain =
      kBlock *
      std::clamp<size_t>(contacts.size() / (4 * kBlock * workers.size()), 1, 4);
  workers.ForEach(
      contacts.size(), state.hooks.contact_filter ? contacts.size() : grain,
      [&](size_t begin, size_t end, int worker) {
        UpdateRange(state, contacts.subspan(begin, end - begin), worker);
      });
}

// `position` is the contact's in the list of the awake.
void NarrowPhase::Fill(State& state, const Promotion& promotion,
                       const NearPair& pair, uint32_t position, int worker) {
  AwakeContact& awake = state.awake_contacts[position];
  Contact& contact = state.contacts[awake.contact];
  ContactUpdate update;
  if (promotion.draft != nullptr) {
    contact = std::move(*promotion.draft);
    for (Manifold& manifold : contact.manifolds)
      manifold.contact = awake.contact;
  } else {
    InitContact(state, pair.collider_a, pair.collider_b, contact);
    contact.set_hint(pair.hint());
    CollisionQuery query;
    SetQuery(state, contact, query);
    update = UpdateContact(state, query, awake.contact, contact,
                           workers_[worker].scratch);
  }
  update.is_new = true;
  contact.awake_position = position;
  awake = {awake.contact, contact.body_a, contact.body_b};
  Finish(state, awake.contact, contact, update, contact.clearance, worker);
}

// Only the indices are given out in order. That may move other contacts, so it
// comes before any manifold is submitted.
void NarrowPhase::AddPromoted(State& state, const PairFinder& finder,
                              WorkerGroup& workers) {
  const std::span<const Promotion> promotions = near_pairs_.promotions();
  const size_t count = promotions.size();
  const size_t first = state.awake_contacts.size();
  for (size_t i = 0; i < count; ++i)
    state.awake_contacts.push_back({state.contacts.Add()});
  workers.ForEach(
      count, state.hooks.contact_filter ? count : 32,
      [&](size_t begin, size_t end, int worker) {
        for (size_t i = begin; i < end; ++i) {
          if (i + 2 < end)
            Prefetch<6>(
                state.contacts[state.awake_contacts[first + i + 2].contact]);
          Fill(state, promotions[i], finder.near_pairs()[promotions[i].place],
               first + i, worker);
        }
      });
}

// Also frees the contacts that have parted.
void NarrowPhase::SubmitChanged(State& state, WorkerGroup& workers) {
  workers.ForEach(changes_.size(), 32,
                  [&](size_t begin, size_t end, int worker) {
                    ForEachPrefetched(
                        std::span(changes_).subspan(begin, end - begin),
                        [&](const ContactChange& change) {
                          Prefetch<3>(state.contacts[change.contact]);
                        },
                        [&](const ContactChange& change) {
                          Contact& contact = state.contacts[change.contact];
                          if (change.parted)
                            state.contacts.Reset(change.contact);
                          if (change.stays_awake())
                            Submit(state, contact, state.bodies[contact.body_a],
                                   state.bodies[contact.body_b], worker);
                        });
                  });
  for (const ContactChange& change : changes_) {
    if (change.parted) state.contacts.Free(change.contact);
  }
}

size_t NarrowPhase::ApplyChanges(State& state, BroadPhase& broad_phase,
                                 WorkerGroup& workers) {
  workers_.Merge(&Worker::changes, changes_, &ContactChange::Rank);
  workers_.Gather(&Worker::demoted, demoted_);
  UpdateGraph(state, broad_phase.pairs(), near_pairs_, changes_, demoted_,
              workers);
  const size_t done = state.awake_contacts.size();
  for (const ContactChange& change : changes_) {
    const Contact& contact = state.contacts[change.contact];
    if (change.touching && change.parted)
      ReportEnd(state, contact, EndReason::kSeparated);
    if (change.touching && !change.parted)
      touch_candidates_.push_back(change.contact);
    if (!change.wakes || change.parted) continue;
    for (const uint32_t body : {contact.body_a, contact.body_b}) {
      if (Sleeps(state.bodies[body])) Wake(state, body);
    }
  }
  SubmitChanged(state, workers);
  ClearScratch(changes_);
  ClearScratch(demoted_);
  workers_.ForEach([&](Worker& worker) {
    for (const uint32_t collider : worker.near_level)
      broad_phase.NoteNearLevel(collider);
    worker.near_level.clear();
    ClearScratch(worker.changes);
  });
  return done;
}

void NarrowPhase::Run(State& state, BroadPhase& broad_phase, Arena& arena,
                      WorkerGroup& workers) {
  workers_.Fit(workers);
  bins_.Fit(workers);
  bins_.ForEach([&](ManifoldBins& bins) { bins.Begin(arena); });
  buried_contacts_.Begin(state, workers);
  proxies_ = broad_phase.proxies();
  ClearScratch(touch_candidates_);
  intruded_.clear();
  near_pairs_.Run(state, broad_phase, workers, intruded_);
  size_t done = 0;
  size_t listed = state.awake_contacts.size();
  AddPromoted(state, broad_phase.pairs(), workers);
  // Waking an island lists more contacts, which may wake another.
  do {
    UpdateAll(state,
              std::span(state.awake_contacts).first(listed).subspan(done),
              workers);
    done = ApplyChanges(state, broad_phase, workers);
    listed = state.awake_contacts.size();
  } while (done < listed);
  buried_contacts_.Run(state, workers);
  workers_.Merge(&Worker::intruded, intruded_);
  intruded_.erase(std::ranges::unique(intruded_).begin(), intruded_.end());
  mesh_collisions_ = 0;
  workers_.ForEach([&](Worker& worker) {
    mesh_collisions_ += std::exchange(worker.mesh_collisions, 0);
  });
  state.contacts_changed = false;
}

}  // namespace physd::internal
