#include "core/collision/pairs/pair_finder.h"

#include <algorithm>
#include <atomic>

#include "core/base/tolerances.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

// Longer lists of changes are rare, and their room is not kept.
constexpr size_t kMostPairsToKeep = 4096;

// Contacts whose bounds have parted go in the next narrow phase, so they must
// not keep a world that is past its limit from stepping.
size_t CountHeldContacts(const State& state, size_t most) {
  if (state.paired_colliders.size() <= most)
    return state.paired_colliders.size();
  return std::ranges::count_if(state.paired_colliders, [&](uint64_t key) {
    return state.colliders[key >> 32].bounds.Overlaps(
        state.colliders[key & UINT32_MAX].bounds);
  });
}

bool HasOverlapPairs(const State& state) {
  return state.sensor_count > 0 || state.settings.collision_only;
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

template <typename Item>
void Empty(std::vector<Item>& list, size_t most_to_keep) {
  list.clear();
  if (list.capacity() > most_to_keep) list.shrink_to_fit();
}

}  // namespace

void PairFinder::MakeRoom(size_t colliders) {
  bounds_.resize(colliders);
  has_moved_.resize(colliders);
}

void PairFinder::ListMoved(const State& state) {
  for (uint32_t index = 0; index < has_moved_.size(); ++index) {
    bounds_[index].current = state.colliders[index].bounds;
    if (std::exchange(has_moved_[index], 0) != 0)
      NoteMove(index, bounds_[index].current);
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
void PairFinder::FindRetired(const Proxies& proxies, size_t begin, size_t end,
                             std::vector<uint32_t>& retired) const {
  constexpr size_t kChunk = 256;
  const auto sleeps = [&](const NearPair& pair) {
    return !(proxies.marks[pair.collider_a].awake |
             proxies.marks[pair.collider_b].awake);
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
      const SearchBounds& a = bounds_[pair.collider_a];
      const SearchBounds& b = bounds_[pair.collider_b];
      const bool near =
          a.searched.Overlaps(b.searched) && a.current.Overlaps(b.current);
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
void PairFinder::Search(const State& state, const Proxies& proxies,
                        uint32_t index, Worker& worker) const {
  const Collider& collider = state.colliders[index];
  const Bounds searched = bounds_[index].searched;
  const auto visit = [&](std::span<const uint32_t> found) {
    std::array<uint32_t, kMostFoundAtOnce> fresh;
    size_t count = 0;
    for (const uint32_t other : found) {
      fresh[count] = other;
      count += !(searched.Overlaps(bounds_[other].searched) |
                 (has_moved_[other] & (other <= index)));
    }
    for (const uint32_t other : std::span(fresh).first(count))
      Consider(state, proxies, index, other, worker);
  };
  const auto search = [&](BodyType type) {
    if (proxies.tree(type).empty()) return;
    proxies.tree(type).FindOverlaps(bounds_[index].current,
                                    collider.filter.mask, collider.body, visit);
  };
  const auto type = static_cast<BodyType>(proxies.marks[index].tree);
  search(BodyType::kDynamic);
  if (type != BodyType::kDynamic && !HasOverlapPairs(state)) return;
  search(BodyType::kKinematic);
  if (type != BodyType::kStatic) search(BodyType::kStatic);
}

// The workers give up only if the total is too large, so the outcome does not
// depend on their number.
bool PairFinder::SearchAll(const State& state, const Proxies& proxies,
                           size_t room, WorkerGroup& workers) {
  constexpr size_t kMostUncounted = 256;
  std::atomic<size_t> total = 0;
  workers.ForEach(moved_.size(), 16, [&](size_t begin, size_t end, int number) {
    Worker& worker = workers_[number];
    const auto count = [&] {
      return worker.found.size() + worker.overlaps.size();
    };
    size_t counted = count();
    for (size_t i = begin;
         i < end && total.load(std::memory_order_relaxed) <= room; ++i) {
      if (state.colliders[moved_[i]].shape != nullptr)
        Search(state, proxies, moved_[i], worker);
      if (i + 1 < end && count() < counted + kMostUncounted) continue;
      total.fetch_add(count() - counted, std::memory_order_relaxed);
      counted = count();
    }
  });
  return total <= room;
}

// Looking at each pair's shapes pays only if the pairs are many.
NewPairs PairFinder::MeasureFound(const State& state) {
  constexpr size_t kLeastWorthExamining = 2048;
  size_t count = 0;
  workers_.ForEach([&](Worker& worker) {
    count += worker.found.size() + worker.overlaps.size();
  });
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
void PairFinder::NoteSearched(Proxies& proxies, WorkerGroup& workers) {
  workers.ForEach(
      moved_.size(), 256, [&](size_t begin, size_t end, int /*worker*/) {
        for (const uint32_t index :
             std::span(moved_).subspan(begin, end - begin)) {
          if (bounds_[index].searched.empty())
            proxies.of_collider[index].turned = 0;
          bounds_[index].searched =
              proxies.marks[index].fast ? Bounds() : bounds_[index].current;
        }
      });
  std::erase_if(moved_, [&](uint32_t index) {
    return (has_moved_[index] = proxies.marks[index].fast) == 0;
  });
  if (moved_.empty()) Empty(moved_, kMostPairsToKeep);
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
  workers.ForEach(near_pairs_.size(), 1024,
                  [&](size_t begin, size_t end, int worker) {
                    FindRetired(proxies, begin, end, workers_[worker].retired);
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
    NoteSearched(proxies, workers);
    ApplyFound(state);
  }
  // A paused world keeps no more room than a few steps of a small one need.
  const size_t most_to_keep =
      admitted ? std::min(kMostPairsToKeep, 64 + near_pairs_.size() / 4) : 0;
  Empty(retired_, most_to_keep);
  workers_.ForEach([&](Worker& worker) {
    Empty(worker.found, most_to_keep);
    Empty(worker.overlaps, most_to_keep);
  });
  return admitted;
}

}  // namespace physd::internal
