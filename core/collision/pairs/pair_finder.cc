#include "core/collision/pairs/pair_finder.h"

#include <algorithm>
#include <atomic>

#include "core/base/scratch.h"
#include "core/base/tolerances.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

// Longer lists of changes are rare, and their room is not kept.
constexpr size_t kMostPairsToKeep = 4096;
// A worker adds its new pairs to the shared total once it has this many.
constexpr size_t kMostUncounted = 256;

// Contacts whose bounds have parted go in the next narrow phase, so they must
// not keep a world that is past its limit from stepping.
size_t CountHeldContacts(const State& state, size_t most) {
  if (state.paired_colliders.size() <= most)
    return state.paired_colliders.size();
  return std::ranges::count_if(state.paired_colliders, [&](uint64_t key) {
    return state.BoundsOverlap(key >> 32, key & UINT32_MAX);
  });
}

bool HasOverlapPairs(const State& state) {
  return state.sensor_count > 0 || state.settings.collision_only;
}

bool MayPair(const State& state, BodyType a, BodyType b) {
  return a == BodyType::kDynamic || b == BodyType::kDynamic ||
         (HasOverlapPairs(state) &&
          (a != BodyType::kStatic || b != BodyType::kStatic));
}

// Two slow colliders keep their pair for several steps, so any overlap counts.
bool PathsMeet(const Proxies& proxies, uint32_t first, uint32_t second) {
  if (!proxies.marks[first].fast && !proxies.marks[second].fast) return true;
  const SweptBounds a = proxies.of_collider[first].Sweep();
  const SweptBounds b = proxies.of_collider[second].Sweep();
  const SweptBounds swept = {
      a.start.Grown(kRoundingShare * (abs(a.travel) + abs(b.travel))),
      a.travel - b.travel};
  return swept.Total().Overlaps(b.start) &&
         (swept.start.Overlaps(b.start) || swept.EntryInto(b.start) <= 1);
}

}  // namespace

void PairFinder::MakeRoom(size_t colliders) {
  searched_.resize(colliders);
  has_moved_.resize(colliders);
}

void PairFinder::ListMoved() {
  for (uint32_t index = 0; index < has_moved_.size(); ++index) {
    if (std::exchange(has_moved_[index], 0) != 0) NoteMove(index);
  }
}

void PairFinder::NoteMoves(std::span<const uint32_t> colliders) {
  size_t count = moved_.size();
  moved_.resize(count + colliders.size());
  for (const uint32_t collider : colliders) {
    moved_[count] = collider;
    count += std::exchange(has_moved_[collider], 1) == 0;
  }
  moved_.resize(count);
}

void PairFinder::Remove(std::span<const uint32_t> places) {
  for (size_t i = places.size(); i-- > 0;) SwapRemove(near_pairs_, places[i]);
  if (near_pairs_.capacity() > 4 * near_pairs_.size() + kMostPairsToKeep)
    near_pairs_.shrink_to_fit();
}

// The first pass has no branch, and leaves few pairs for the second.
void PairFinder::FindRetired(const State& state, const Proxies& proxies,
                             size_t begin, size_t end,
                             std::vector<uint32_t>& retired) const {
  constexpr size_t kChunk = 256;
  const auto sleeps = [&](const NearPair& pair) {
    return !proxies.marks[pair.collider_b].awake &&
           !proxies.marks[pair.collider_a].awake;
  };
  for (; begin < end; begin += kChunk) {
    std::array<uint32_t, kChunk> candidates;
    size_t count = 0;
    for (size_t i = begin; i < std::min(end, begin + kChunk); ++i) {
      const NearPair& pair = near_pairs_[i];
      candidates[count] = i;
      count += has_moved_[pair.collider_a] | has_moved_[pair.collider_b] |
               static_cast<int>(sleeps(pair));
    }
    for (const uint32_t place : std::span(candidates).first(count)) {
      const NearPair& pair = near_pairs_[place];
      const bool near = AreNear(pair.collider_a, pair.collider_b) &&
                        state.BoundsOverlap(pair.collider_a, pair.collider_b);
      if (!near || (sleeps(pair) && !pair.is_new())) retired.push_back(place);
    }
  }
}

inline void PairFinder::Consider(const State& state, const Proxies& proxies,
                                 uint32_t first, uint32_t second,
                                 Worker& worker) const {
  const Collider& collider = state.colliders[first];
  const Collider& other = state.colliders[second];
  const bool overlap_only =
      HasOverlapPairs(state) && IsOverlapOnly(state, collider, other);
  const uint64_t key = PairKey(first, second);
  if (!(overlap_only || PathsMeet(proxies, first, second)) ||
      !MayMeet(state, collider, other) || state.paired_colliders.contains(key))
    return;
  if (overlap_only) return worker.overlaps.push_back(key);
  const auto [a, b] = ChooseSides(state, first, second);
  worker.found.push_back({.collider_a = a, .collider_b = b});
}

// Most of what the trees find is known already, and goes in a pass that has no
// branch. Of two that have moved, the lower one makes the pair.
void PairFinder::Sift(const State& state, const Proxies& proxies,
                      std::span<const uint32_t> searchers,
                      std::span<const uint32_t> found, Worker& worker) const {
  std::array<uint32_t, kMostFoundAtOnce> fresh;
  size_t count = 0;
  for (const uint32_t number : found) {
    const uint32_t index = searchers[Bvh::ProbeIn(number)];
    const uint32_t other = Bvh::ItemIn(number);
    fresh[count] = number;
    count += !(searched_[index].Overlaps(searched_[other]) |
               (has_moved_[other] & (other <= index)));
  }
  for (const uint32_t number : std::span(fresh).first(count))
    Consider(state, proxies, searchers[Bvh::ProbeIn(number)],
             Bvh::ItemIn(number), worker);
}

// Has a few colliders search one tree, and calls visit(searchers, found).
template <typename Visit>
void PairFinder::Search(const State& state, const Proxies& proxies,
                        BodyType tree, std::span<const uint32_t> colliders,
                        Visit visit) const {
  if (proxies.tree(tree).empty()) return;
  std::array<Bvh::Probe, Bvh::kMostProbes> probes;
  std::array<uint32_t, Bvh::kMostProbes> searchers;
  size_t count = 0;
  for (const uint32_t index : colliders) {
    const Collider& collider = state.colliders[index];
    if (collider.shape == nullptr ||
        !MayPair(state, static_cast<BodyType>(proxies.marks[index].tree), tree))
      continue;
    searchers[count] = index;
    probes[count++] = {state.collider_bounds[index], collider.filter.mask,
                       collider.body};
  }
  proxies.tree(tree).FindOverlaps(
      std::span(probes).first(count),
      [&](std::span<const uint32_t> found) { visit(searchers, found); });
}

// The workers give up only if the total is too large, so the outcome does not
// depend on their number.
bool PairFinder::SearchAll(const State& state, const Proxies& proxies,
                           size_t room, WorkerGroup& workers) {
  std::atomic<size_t> total = 0;
  const auto has_room = [&] {
    return total.load(std::memory_order_relaxed) <= room;
  };
  workers.ForEach(
      moved_.size(), 2 * Bvh::kMostProbes,
      [&](size_t begin, size_t end, int number) {
        Worker& worker = workers_[number];
        size_t counted = worker.count();
        const auto tally = [&] {
          total.fetch_add(worker.count() - counted, std::memory_order_relaxed);
          counted = worker.count();
        };
        const auto sift = [&](std::span<const uint32_t> searchers,
                              std::span<const uint32_t> found) {
          if (has_room()) Sift(state, proxies, searchers, found, worker);
          if (worker.count() >= counted + kMostUncounted) tally();
        };
        for (; begin < end && has_room(); begin += Bvh::kMostProbes) {
          const auto some = std::span(moved_).subspan(
              begin, std::min(Bvh::kMostProbes, end - begin));
          for (const BodyType tree :
               {BodyType::kDynamic, BodyType::kKinematic, BodyType::kStatic})
            Search(state, proxies, tree, some, sift);
        }
        tally();
      });
  return total <= room;
}

// Looking at each pair's shapes pays only if the pairs are many.
NewPairs PairFinder::MeasureFound(const State& state) {
  constexpr size_t kLeastWorthExamining = 2048;
  size_t count = 0;
  workers_.ForEach([&](Worker& worker) { count += worker.count(); });
  if (count < kLeastWorthExamining) return {count, count * kMostBytesPerPair};
  size_t with_meshes = 0;
  workers_.ForEach([&](Worker& worker) {
    with_meshes +=
        std::ranges::count_if(worker.found, [&](const NearPair& pair) {
          return state.colliders[pair.collider_a].shape->mesh ||
                 state.colliders[pair.collider_b].shape->mesh;
        });
  });
  return {count, with_meshes * kMostBytesPerPair +
                     (count - with_meshes) * kMostBytesPerConvexPair};
}

// A fast collider has not made all the pairs within its bounds, so it stays
// due.
void PairFinder::NoteSearched(const State& state, Proxies& proxies,
                              WorkerGroup& workers) {
  workers.ForEach(moved_.size(), 256,
                  [&](size_t begin, size_t end, int /*worker*/) {
                    for (const uint32_t index :
                         std::span(moved_).subspan(begin, end - begin)) {
                      if (searched_[index].empty())
                        proxies.of_collider[index].turned = 0;
                      searched_[index] = proxies.marks[index].fast
                                             ? Bounds()
                                             : state.collider_bounds[index];
                    }
                  });
  std::erase_if(moved_, [&](uint32_t index) {
    return (has_moved_[index] = proxies.marks[index].fast) == 0;
  });
  if (moved_.empty()) ClearScratch(moved_, kMostPairsToKeep);
}

// The order of near pairs decides nothing, but contacts' indices do.
void PairFinder::ApplyFound(State& state) {
  Remove(retired_);
  workers_.Gather(&Worker::found, near_pairs_);
  std::vector<uint64_t> overlaps;
  workers_.Merge(&Worker::overlaps, overlaps);
  for (const uint64_t key : overlaps) {
    const auto [a, b] = ChooseSides(state, key >> 32, key & UINT32_MAX);
    CreateContact(state, a, b);
  }
}

bool PairFinder::Run(State& state, Proxies& proxies, const PairLimit& limit,
                     WorkerGroup& workers) {
  if (moved_.empty() &&
      state.paired_colliders.size() + near_pairs_.size() <= limit.most)
    return true;
  workers_.Fit(workers);
  workers.ForEach(
      near_pairs_.size(), 1024, [&](size_t begin, size_t end, int worker) {
        FindRetired(state, proxies, begin, end, workers_[worker].retired);
      });
  workers_.Merge(&Worker::retired, retired_);
  const size_t kept = near_pairs_.size() - retired_.size();
  const size_t held =
      kept + CountHeldContacts(state, limit.most - std::min(kept, limit.most));
  bool admitted = held <= limit.most &&
                  SearchAll(state, proxies, limit.most - held, workers);
  if (admitted) {
    const NewPairs found = MeasureFound(state);
    admitted = found.count == 0 || limit.admit(found);
  }
  if (admitted && !moved_.empty()) {
    NoteSearched(state, proxies, workers);
    ApplyFound(state);
  }
  // A paused world keeps no more room than a few steps of a small one need.
  const size_t most_to_keep =
      admitted ? std::min(kMostPairsToKeep, 64 + near_pairs_.size() / 4) : 0;
  ClearScratch(retired_, most_to_keep);
  workers_.ForEach([&](Worker& worker) {
    ClearScratch(worker.found, most_to_keep);
    ClearScratch(worker.overlaps, most_to_keep);
  });
  return admitted;
}

}  // namespace physd::internal
