#include "core/collision/graph_update.h"

#include "core/base/prefetch.h"
#include "core/state/colors.h"
#include "core/state/contact_graph.h"

namespace physd::internal {
namespace {

using Changes = std::span<const ContactChange>;

// The tasks by number. From the last on, there is one for each share of the
// colliders.
enum GraphTask : uint8_t {
  kColors,
  kTable,
  kAwakeList,
  kNearPairs,
  kFirstRelink
};

void ReleaseColors(State& state, Changes changes) {
  for (const ContactChange& change : changes) {
    const Contact& contact = state.contacts[change.contact];
    if (change.spare_colors == 0) continue;
    state.bodies[contact.body_a].colors &= ~change.spare_colors;
    state.bodies[contact.body_b].colors &= ~change.spare_colors;
  }
}

void TakeColors(State& state, Changes changes) {
  ForEachPrefetched(
      changes,
      [&](const ContactChange& change) {
        if (change.stays_awake()) Prefetch<3>(state.contacts[change.contact]);
      },
      [&](const ContactChange& change) {
        if (!change.stays_awake()) return;
        Contact& contact = state.contacts[change.contact];
        Body& a = state.bodies[contact.body_a];
        Body& b = state.bodies[contact.body_b];
        for (Manifold& manifold : contact.manifolds) {
          if (manifold.color == Manifold::kNoColor)
            manifold.color = TakeColor(a, b, !a.dynamic());
        }
      });
}

void UpdateTable(State& state, Changes changes) {
  const auto key = [](const ContactChange& change) {
    return PairKey(change.collider_a, change.collider_b);
  };
  ForEachPrefetched(
      changes,
      [&](const ContactChange& change) {
        state.paired_colliders.prefetch(key(change));
      },
      [&](const ContactChange& change) {
        if (change.is_new) state.paired_colliders.insert(key(change));
        if (change.parted) state.paired_colliders.erase(key(change));
      });
}

void UpdateAwakeList(State& state, Changes changes) {
  ForEachPrefetched(
      changes,
      [&](const ContactChange& change) {
        if (!change.stays_awake()) Prefetch<1>(state.contacts[change.contact]);
      },
      [&](const ContactChange& change) {
        if (!change.stays_awake()) ListAsAsleep(state, change.contact);
      });
}

// Takes every `shares`-th run of colliders.
void Relink(State& state, Changes changes, uint32_t share, uint32_t shares) {
  constexpr uint32_t kRun = 16;
  const auto for_own_sides = [&](auto visit) {
    return [=](const ContactChange& change) {
      if (!change.is_new && !change.parted) return;
      for (const uint32_t collider : {change.collider_a, change.collider_b}) {
        if (collider / kRun % shares == share) visit(change, collider);
      }
    };
  };
  ForEachPrefetched(
      changes,
      for_own_sides([&](const ContactChange& change, uint32_t collider) {
        Prefetch<1>(state.contacts[change.contact]);
        Prefetch<1>(state.colliders[collider].level_contacts);
      }),
      for_own_sides([&](const ContactChange& change, uint32_t collider) {
        if (change.is_new) LinkContact(state, change.contact, collider);
        if (change.parted) UnlinkContact(state, change.contact, collider);
      }));
}

}  // namespace

void UpdateGraph(State& state, PairFinder& finder, NearPairUpdater& updater,
                 std::span<const ContactChange> changes,
                 std::span<const NearPair> demoted, WorkerGroup& workers) {
  constexpr size_t kLeastChangesToShare = 48;
  const uint32_t shares =
      changes.size() < kLeastChangesToShare ? 1 : workers.size();
  const auto run = [&](size_t task) {
    switch (task) {
      case kColors:
        ReleaseColors(state, changes);
        return TakeColors(state, changes);
      case kTable:
        return UpdateTable(state, changes);
      case kAwakeList:
        return UpdateAwakeList(state, changes);
      case kNearPairs:
        updater.RemovePromoted(finder);
        for (const NearPair& pair : demoted) finder.AddIfNear(pair);
        return;
      default:
        return Relink(state, changes, task - kFirstRelink, shares);
    }
  };
  const size_t tasks = kFirstRelink + shares;
  workers.ForEach(tasks, shares == 1 ? tasks : 1,
                  [&](size_t begin, size_t end, int /*worker*/) {
                    for (size_t task = begin; task < end; ++task) run(task);
                  });
}

}  // namespace physd::internal
