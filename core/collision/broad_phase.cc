#include "core/collision/broad_phase.h"

#include <algorithm>
#include <functional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/base/sort.h"
#include "core/base/tolerances.h"
#include "core/collision/pairs/forecast.h"
#include "core/state/contact_graph.h"

namespace physd::internal {

namespace {

// A tree is rebuilt once its wear would have doubled it.
constexpr size_t kWearOfInsertion = 32;
constexpr size_t kWearOfMove = 1;
constexpr size_t kWornOut = SIZE_MAX / 2;
// Or once moves have stretched its nodes this much.
constexpr float kMostStretch = 1.3F;

// A sum of turns that is this many times a collider's reach starts again,
// before it grows too coarse for the turn of one step.
constexpr float kMostTurns = 64;

Bvh::Entry EntryOf(const State& state, uint32_t index) {
  const Collider& collider = state.colliders[index];
  return {state.collider_bounds[index],
          index,
          {collider.filter.layers, collider.body}};
}

bool IsFar(const State& state, const Bounds& bounds) {
  return MaxComponent(abs(bounds.center())) >
         kOriginRange * state.tuning.length_unit;
}

auto TasksOn(WorkerGroup& workers) {
  return [&workers](size_t count, Task task) {
    workers.ForEach(count, 1, [&](size_t begin, size_t end, int /*worker*/) {
      for (; begin < end; ++begin) task(begin);
    });
  };
}

DVec3 MedianPosition(const State& state) {
  DVec3 median(0);
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> values;
    for (uint32_t i = 0; i < state.colliders.end(); ++i) {
      const Collider& collider = state.colliders[i];
      if (collider.shape == nullptr) continue;
      values.push_back(
          collider.Place(state.bodies[collider.body], DVec3(0)).position[axis]);
    }
    if (values.empty()) break;
    std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
    median[axis] = values[values.size() / 2];
  }
  return median;
}

}  // namespace

void BroadPhase::Place(State& state, uint32_t collider) {
  const Collider& record = state.colliders[collider];
  const Forecast forecast(state.tuning, state.bodies[record.body], record,
                          origin_);
  const Body& body = state.bodies[record.body];
  state.collider_bounds[collider] = forecast.Padded();
  forecast.Describe(proxies_.of_collider[collider]);
  rotations_[collider] = body.rotation;
  proxies_.marks[collider].fast = forecast.IsFast();
  proxies_.marks[collider].awake = body.awake();
  pairs_.Forget(collider);
}

void BroadPhase::MakeRoom(const State& state) {
  proxies_.of_collider.resize(state.colliders.end());
  proxies_.marks.resize(state.colliders.end());
  rotations_.resize(state.colliders.end(), kNoRotation);
  listed_.resize(state.colliders.end());
  pairs_.MakeRoom(state.colliders.end());
}

bool BroadPhase::IsPlausible() const {
  return std::ranges::all_of(rotations_, IsUnit) &&
         std::ranges::all_of(proxies_.of_collider, [](const Proxy& proxy) {
           return proxy.turned >= 0 && proxy.swing >= 0;
         });
}

void BroadPhase::Rebuild(const State& state) {
  pairs_.ListMoved();
  std::array<std::vector<Bvh::Entry>, 3> entries;
  for (uint32_t index = 0; index < state.colliders.end(); ++index) {
    const Collider& collider = state.colliders[index];
    if (collider.shape == nullptr) continue;
    proxies_.marks[index].tree =
        static_cast<uint8_t>(state.bodies[collider.body].type);
    entries[proxies_.marks[index].tree].push_back(EntryOf(state, index));
  }
  for (size_t tree = 0; tree < proxies_.trees.size(); ++tree)
    proxies_.trees[tree].Build(std::move(entries[tree]));
}

void BroadPhase::Insert(State& state, uint32_t collider) {
  const Collider& record = state.colliders[collider];
  MakeRoom(state);
  const uint8_t tree = proxies_.marks[collider].tree =
      static_cast<uint8_t>(state.bodies[record.body].type);
  Place(state, collider);
  proxies_.trees[tree].Insert(EntryOf(state, collider));
  wear_[tree] += kWearOfInsertion;
  least_cost_[tree] = kHuge;
  NoteMove(state, collider);
}

void BroadPhase::Remove(uint32_t collider) {
  TreeOf(collider).Remove(collider);
  proxies_.marks[collider].fast = false;
  Revisit(collider);
}

void BroadPhase::Update(State& state, uint32_t collider) {
  Place(state, collider);
  TreeOf(collider).Move(EntryOf(state, collider));
  NoteMove(state, collider);
}

void BroadPhase::NoteAsleep(const Body& body) {
  for (const uint32_t collider : body.colliders)
    proxies_.marks[collider].awake = false;
}

void BroadPhase::NoteMove(const State& state, uint32_t collider) {
  far_moves_ += IsFar(state, state.collider_bounds[collider]);
  pairs_.NoteMove(collider);
}

// Brings the proxy up to date, and returns whether the guard's ball has strayed
// from the path that was forecast. On that path, near pairs have vouched for
// it.
inline bool BroadPhase::Track(const Body& body, const Collider& collider,
                              uint32_t index, const Forecast& forecast) {
  Proxy& proxy = proxies_.of_collider[index];
  const Quat rotation = body.rotation * conjugate(std::exchange(
                                            rotations_[index], body.rotation));
  // A rotation moves a unit vector by twice the sine of half its angle, at
  // most.
  const float turn = length(collider.symmetry == Symmetry::kAboutY
                                ? Displacement(rotation, forecast.axis())
                                : 2.0F * VectorPart(rotation));
  // The sum is rounded up, and the quaternions' own rounding is allowed for.
  proxy.turned +=
      turn * collider.own_reach +
      (turn > 0 ? kRoundingShare * (proxy.turned + collider.own_reach) : 0);
  const Vec3 deviation = forecast.position() - proxy.position - proxy.travel;
  const float depth = collider.shape->kind == ShapeKind::kConvex
                          ? collider.shape->inner.depth
                          : 0;
  const float allowed =
      kGuardTravelShare * depth - forecast.bend() -
      Square(turn) * collider.inner_arm -
      2 * kRoundingShare * MaxComponent(abs(forecast.position()));
  forecast.Describe(proxy);
  return !(allowed > 0 && LengthSquared(deviation) < Square(allowed));
}

bool BroadPhase::Follow(State& state, const Body& body, const Bounds& path,
                        int worker) {
  bool near_level = false;
  for (const uint32_t index : body.colliders) {
    const Collider& collider = state.colliders[index];
    Bounds& bounds = state.collider_bounds[index];
    const Proxy& proxy = proxies_.of_collider[index];
    const Forecast forecast(state.tuning, body, collider, origin_);
    const ProxyMarks before = proxies_.marks[index];
    near_level |= Track(body, collider, index, forecast) |
                  (collider.level_contacts > 0) | before.near_level;
    const bool fast = forecast.IsFast();
    const bool renews = (!before.awake && body.awake()) ||
                        !(proxy.turned <= kMostTurns * collider.own_reach) ||
                        (fast && !before.fast);
    if (renews || before.near_level || fast != before.fast)
      proxies_.marks[index] = {before.tree, fast, body.awake()};
    if (renews) pairs_.Forget(index);
    Bounds needed = proxy.Sweep().Total();
    if (!path.empty()) needed.Add(forecast.Along(path));
    if (!renews && bounds.Contains(needed) &&
        bounds.perimeter() < 2 * needed.perimeter())
      continue;
    bounds = forecast.Padded();
    bounds.Add(needed);
    workers_[worker].moved.push_back(index);
  }
  return near_level;
}

bool BroadPhase::Holds(const State& state, uint32_t collider) const {
  const Collider& record = state.colliders[collider];
  bool found = false;
  tree(state.bodies[record.body].type)
      .ForEachOverlap(
          state.collider_bounds[collider],
          [&](uint32_t index) { found |= index == collider; },
          record.filter.layers != 0 ? record.filter.layers : UINT32_MAX);
  return found;
}

// A swept body is followed twice, and two tasks must not write to one slot.
void BroadPhase::DropRepeats() {
  std::erase_if(followed_, [&](uint32_t index) {
    return std::exchange(listed_[index], 1) != 0;
  });
  for (const uint32_t index : followed_) listed_[index] = 0;
}

// It writes only to these colliders' own records, and returns its counts.
BroadPhase::MoveCounts BroadPhase::Stretch(
    const State& state, std::span<const uint32_t> colliders) {
  MoveCounts counts;
  ForEachPrefetched(
      colliders,
      [&](uint32_t index) { Prefetch<1>(state.collider_bounds[index]); },
      [&](uint32_t index) {
        const Bounds& bounds = state.collider_bounds[index];
        TreeOf(index).Stretch({bounds, index});
        ++counts.in_tree[proxies_.marks[index].tree];
        counts.far += IsFar(state, bounds);
      });
  return counts;
}

void BroadPhase::MoveMany(const State& state, RunTasks run) {
  constexpr size_t kMovesInTask = 256;
  DropRepeats();
  absl::InlinedVector<MoveCounts, 32> counts(
      (followed_.size() + kMovesInTask - 1) / kMovesInTask);
  run(counts.size(), [&](size_t task) {
    const auto rest = std::span(followed_).subspan(task * kMovesInTask);
    counts[task] =
        Stretch(state, rest.first(std::min(kMovesInTask, rest.size())));
  });
  pairs_.NoteMoves(followed_);
  for (const MoveCounts& of_task : counts) {
    far_moves_ += of_task.far;
    for (size_t tree = 0; tree < wear_.size(); ++tree)
      wear_[tree] += kWearOfMove * of_task.in_tree[tree];
  }
  for (const BodyType type : {BodyType::kDynamic, BodyType::kKinematic}) {
    const int tree = static_cast<int>(type);
    const float cost = proxies_.trees[tree].RefitAll(run);
    least_cost_[tree] = std::min(least_cost_[tree], cost);
    if (cost > kMostStretch * least_cost_[tree]) wear_[tree] = kWornOut;
  }
}

void BroadPhase::ApplyMoves(State& state, WorkerGroup& workers) {
  ApplyMoves(state, TasksOn(workers));
}

// A few movers among many sleepers never pay for the whole tree.
void BroadPhase::ApplyMoves(State& state, RunTasks run) {
  followed_.clear();
  workers_.Gather(&Worker::moved, followed_);
  const size_t movable =
      tree(BodyType::kDynamic).size() + tree(BodyType::kKinematic).size();
  if (32 * followed_.size() > movable) return MoveMany(state, run);
  Sort(followed_);
  for (const uint32_t index : followed_) {
    TreeOf(index).Move(EntryOf(state, index));
    NoteMove(state, index);
  }
}

// Far from the origin, floats make bounds coarse: never wrong, but slow.
void BroadPhase::Recenter(State& state) {
  const DVec3 median = MedianPosition(state);
  if (length(median - origin_) >= kOriginRange * state.tuning.length_unit) {
    origin_ = median;
    for (uint32_t i = 0; i < state.colliders.end(); ++i) {
      if (state.colliders[i].shape == nullptr) continue;
      Place(state, i);
      NoteMove(state, i);
    }
    wear_.fill(kWornOut);
  }
  far_moves_ = 0;
}

void BroadPhase::RebuildWornTrees(const State& state, RunTasks run) {
  for (int tree = 0; tree < std::ssize(proxies_.trees); ++tree) {
    if (wear_[tree] <= proxies_.trees[tree].size() * kWearOfInsertion / 2)
      continue;
    std::vector<Bvh::Entry> entries;
    entries.reserve(proxies_.trees[tree].size());
    proxies_.trees[tree].ForEachItem(
        [&](uint32_t index) { entries.push_back(EntryOf(state, index)); });
    proxies_.trees[tree].Build(std::move(entries), run);
    wear_[tree] = 0;
    least_cost_[tree] = kHuge;
  }
}

bool BroadPhase::FindPairs(State& state, const PairLimit& limit,
                           WorkerGroup& workers) {
  if (has_moves()) {
    if (far_moves_ > state.collider_of_id.size() / 2) Recenter(state);
    RebuildWornTrees(state, TasksOn(workers));
  }
  return pairs_.Run(state, proxies_, limit, workers);
}

uint32_t ForceContact(State& state, BroadPhase& broad_phase, uint32_t first,
                      uint32_t second) {
  const auto [a, b] = ChooseSides(state, first, second);
  // That retires their near pair.
  if (broad_phase.pairs().AreNear(a, b)) broad_phase.Revisit(b);
  return CreateContact(state, a, b);
}

}  // namespace physd::internal
