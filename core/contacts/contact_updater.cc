#include "core/contacts/contact_updater.h"

#include "core/contacts/recycling.h"
#include "core/contacts/renewal.h"
#include "core/islands/waking.h"
#include "core/state/colors.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

bool Sleeps(const Body& body) { return body.dynamic() && !body.awake(); }

void Bin(const Body& a, const Body& b, Contact& contact, ManifoldBins& bins) {
  for (Manifold& manifold : contact.manifolds) {
    manifold.slot_a = a.slot;
    manifold.slot_b = b.slot;
    bins.Add(manifold);
  }
}

}  // namespace

inline void ContactUpdater::Update(State& state, uint32_t index, int worker) {
  Contact& contact = state.contacts[index];
  const Body& a = state.bodies[contact.body_a];
  const Body& b = state.bodies[contact.body_b];
  std::vector<Notice>& notices = workers_[worker].notices;
  if (!a.awake() && !b.awake() && !contact.stale) {
    notices.push_back({index, Notice::kAsleep});
    return;
  }
  Renewal renewal;
  if (!Recycle(state.tuning, a, b, contact)) {
    if (contact.manifolds.empty() &&
        !state.colliders[contact.collider_a].bounds.Overlaps(
            state.colliders[contact.collider_b].bounds)) {
      notices.push_back({index, Notice::kApart});
      return;
    }
    renewal = Renew(state, index, contact, workers_[worker].scratch);
  }
  if (renewal.changed ||
      (!contact.manifolds.empty() && (Sleeps(a) || Sleeps(b)))) {
    notices.push_back({index, Notice::kChanged, renewal.spare_colors});
  } else {
    Bin(a, b, contact, bins_[worker]);
  }
}

void ContactUpdater::UpdateRange(State& state, size_t begin, size_t end,
                                 int worker) {
  constexpr size_t kAhead = 6;
  const std::vector<uint32_t>& awake = state.awake_contacts;
  for (size_t i = begin; i < end; ++i) {
    if (i + kAhead < awake.size()) {
      const auto* next =
          reinterpret_cast<const char*>(&state.contacts[awake[i + kAhead]]);
      for (int line = 0; line < 3; ++line) __builtin_prefetch(next + 64 * line);
    }
    Update(state, awake[i], worker);
  }
}

void ContactUpdater::Retire(State& state) {
  for (const Notice& notice : notices_) {
    if (notice.kind == Notice::kApart) {
      DestroyContact(state, notice.contact, EndReason::kSeparated);
    } else if (notice.kind == Notice::kAsleep) {
      ListAsAsleep(state, notice.contact);
    }
  }
}

void ContactUpdater::Admit(State& state, const Notice& notice) {
  Contact& contact = state.contacts[notice.contact];
  Body& a = state.bodies[contact.body_a];
  Body& b = state.bodies[contact.body_b];
  a.colors &= ~notice.spare_colors;
  b.colors &= ~notice.spare_colors;
  if (contact.touching) doubtful_.push_back(notice.contact);
  if (Sleeps(a)) Wake(state, contact.body_a);
  if (Sleeps(b)) Wake(state, contact.body_b);
  for (Manifold& manifold : contact.manifolds) {
    if (manifold.color == Manifold::kNoColor)
      manifold.color = TakeColor(a, b, !a.dynamic());
  }
  Bin(a, b, contact, bins_[0]);
}

void ContactUpdater::Run(State& state, Team& team) {
  workers_.Fit(team);
  bins_.Fit(team);
  doubtful_.clear();
  // Waking an island lists more contacts, which may wake another.
  for (size_t done = 0; done < state.awake_contacts.size();) {
    const size_t count = state.awake_contacts.size() - done;
    team.ForEach(count, state.hooks.contact_filter ? count : 64,
                 [&](size_t begin, size_t end, int worker) {
                   UpdateRange(state, done + begin, done + end, worker);
                 });
    notices_.clear();
    workers_.Merge(&Worker::notices, notices_);
    Retire(state);
    done = state.awake_contacts.size();
    for (const Notice& notice : notices_) {
      if (notice.kind == Notice::kChanged) Admit(state, notice);
    }
  }
  state.contacts_changed = false;
}

}  // namespace physd::internal
