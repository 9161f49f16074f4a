#include "core/history/history.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/math/rotation.h"

namespace physd::internal {

namespace {

// A longer track is cheaper to keep, and has looser bounds.
constexpr size_t kMostMovesInTrack = 8;

// Holds the collider all the way from one placement to the next.
Bounds BoundsOfMove(const Track& track, const Placement& from,
                    const Placement& to) {
  const Quat turn = to.rotation * conjugate(from.rotation);
  const float swing = 2 * length(VectorPart(turn)) * track.form.reach;
  return track.form.Place(from, track.placements[0].center)
      .GetBounds()
      .Swept(to.center - from.center)
      .Grown(swing);
}

}  // namespace

// A track's placements grow by doubling, and it has an entry in the tree.
size_t History::Bytes() const {
  return ages_.size() * (sizeof(Track) + 2 * sizeof(Bvh::Entry) +
                         2 * kMostMovesInTrack * sizeof(Placement));
}

Placement Track::At(double tick) const {
  const double moves =
      tick - static_cast<double>(end - (placements.size() - 1));
  if (moves <= 0) return placements[0];
  const auto whole = static_cast<size_t>(moves);
  const double share = moves - static_cast<double>(whole);
  const Placement& from = placements[whole];
  if (share == 0) return from;
  const Placement& to = placements[whole + 1];
  const Vec3 turn = ShortestTurn(to.rotation * conjugate(from.rotation));
  return {normalize(RotationFromVector(turn * static_cast<float>(share)) *
                    from.rotation),
          from.center + (to.center - from.center) * share};
}

void History::Restart(const State& state) {
  const bool loading = loading_;
  *this = History();
  loading_ = loading;
  enabled_ = state.settings.history_seconds > 0;
  oldest_ = state.tick;
}

void History::Trim(const State& state) {
  loading_ &= state.tick == oldest_;
  if (enabled_ != (state.settings.history_seconds > 0)) return Restart(state);
  const auto kept = static_cast<uint64_t>(std::ceil(
      state.settings.history_seconds * state.settings.tick_rate_hz - 1e-9));
  oldest_ = std::max(oldest_, state.tick - std::min(kept, state.tick));
  for (; !ages_.empty() && tracks_[ages_.front()].end <= oldest_;
       ages_.pop_front()) {
    const uint32_t index = ages_.front();
    Recent& recent = recent_[tracks_[index].collider];
    if (recent.track == index) recent.track = kNone;
    tree_.Remove(index);
    tracks_.Remove(index);
  }
}

uint64_t History::EditsShowAt(const State& state) const {
  return state.tick + (within_step_ ? 0 : 1);
}

History::Recent& History::RecentOf(uint32_t collider) {
  if (collider >= recent_.size()) recent_.resize(collider + 1);
  return recent_[collider];
}

Bvh::Entry History::EntryOf(uint32_t track) const {
  const Bounds& bounds = tracks_[track].bounds;
  const Vec3 center = tracks_[track].placements[0].center - origin_;
  return {bounds.Shifted(center).Grown(4e-7F *
                                       (abs(center) + bounds.half_extents())),
          track};
}

uint32_t History::Open(const State& state, uint32_t collider,
                       const Placement& placement) {
  const Collider& record = state.colliders[collider];
  const Body& body = state.bodies[record.body];
  const uint32_t index = tracks_.Add();
  tracks_[index] = {record,
                    state.collider_definitions[collider]->shape,
                    collider,
                    body.id,
                    body.type,
                    recent_[collider].since,
                    EditsShowAt(state),
                    {placement}};
  ages_.push_back(index);
  ++insertions_;
  return index;
}

void History::NoteEdit(const State& state, uint32_t collider) {
  if (!enabled_ || loading_) return;
  if (RecentOf(collider).since < EditsShowAt(state)) {
    const Body& body = state.bodies[state.colliders[collider].body];
    const uint32_t index = Open(state, collider, body);
    tracks_[index].bounds = BoundsOfMove(tracks_[index], body, body);
    tree_.Insert(EntryOf(index));
  }
  NoteAddition(state, collider);
}

void History::NoteAddition(const State& state, uint32_t collider) {
  if (enabled_ && !loading_) RecentOf(collider) = {EditsShowAt(state)};
}

void History::NoteStarts(const State& state) {
  starts_.clear();
  if (!enabled_) return;
  for (const uint32_t body : state.awake_bodies)
    starts_.push_back({state.bodies[body], body});
}

void History::Extend(const State& state, uint32_t collider,
                     const Placement& start) {
  const Collider& record = state.colliders[collider];
  const Body& body = state.bodies[record.body];
  Recent& recent = RecentOf(collider);
  if (recent.since == state.tick) return;
  // A change of mass moves the centre that the placements follow.
  const bool goes_on =
      recent.track != kNone && tracks_[recent.track].end + 1 == state.tick &&
      tracks_[recent.track].placements.size() <= kMostMovesInTrack &&
      tracks_[recent.track].form.offset == record.offset;
  if (!goes_on) recent.track = Open(state, collider, start);
  Track& track = tracks_[recent.track];
  track.placements.reserve(kMostMovesInTrack + 1);
  track.placements.push_back(body);
  track.end = recent.since = state.tick;

  const Bounds needed = BoundsOfMove(track, start, body);
  if (track.bounds.Contains(needed)) return;
  const auto moves_left =
      static_cast<float>(kMostMovesInTrack + 1 - track.placements.size());
  track.bounds.Add(needed.Swept(Vec3(body.center - start.center) * moves_left)
                       .Grown(0.1F * needed.half_extents()));
  goes_on ? tree_.Move(EntryOf(recent.track))
          : tree_.Insert(EntryOf(recent.track));
}

void History::NoteEnds(const State& state, const DVec3& origin) {
  for (const Start& start : starts_) {
    const Body& body = state.bodies[start.body];
    if (body.center == start.placement.center &&
        body.rotation == start.placement.rotation)
      continue;
    for (const uint32_t collider : body.colliders)
      Extend(state, collider, start.placement);
  }
  if (enabled_ && (origin != origin_ || insertions_ > 2 * tree_.size()))
    Rebuild(origin);
}

void History::Rebuild(const DVec3& origin) {
  origin_ = origin;
  insertions_ = 0;
  std::vector<Bvh::Entry> entries;
  entries.reserve(ages_.size());
  for (const uint32_t track : ages_) entries.push_back(EntryOf(track));
  tree_.Build(std::move(entries));
}

}  // namespace physd::internal
