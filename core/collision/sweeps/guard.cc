#include "core/collision/sweeps/guard.h"

#include <algorithm>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "core/base/assert.h"
#include "core/collision/sweeps/guard_cast.h"
#include "core/collision/sweeps/joint_drag.h"
#include "core/collision/sweeps/sweep.h"
#include "core/state/waking.h"

namespace physd::internal {

namespace {

constexpr int kMostGuardPlanes = 6;
constexpr int kProjectionRounds = 16;

// The first segment of the path that has a hit, or its end.
const PathSegment* FindBlockedSegment(const State& state,
                                      const BroadPhase& broad_phase,
                                      const Paths& paths, uint32_t body,
                                      const Path& path) {
  return std::ranges::find_if(path, [&](const PathSegment& segment) {
    return FindGuardHit(state, broad_phase, paths, body, segment, false)
        .has_value();
  });
}

// Finds a clear path for one body.
//
// Each hit gives a plane that has the piece behind it and the path's start in
// front. So a straight path that also ends in front cannot meet that piece, and
// the end is moved to the nearest place in front of all planes so far. The body
// slides along what it hit, and keeps its rotation. That path is cast again. If
// none is found to be clear, the body rides with the kinematic collider that
// hit it, and stops where it would enter a static one, which is always
// possible.
class PathCorrector {
 public:
  PathCorrector(State& state, const BroadPhase& broad_phase, const Paths& paths,
                uint32_t body)
      : state_(state),
        broad_phase_(broad_phase),
        paths_(paths),
        index_(body),
        body_(state.bodies[body]) {}

  // Replaces the rest of the step, from `blocked` on.
  void Run(const PathSegment& blocked, Path& path) {
    PathSegment segment = blocked;
    segment.end = 1;
    const Vec3 wanted = segment.travel;
    while (const std::optional<GuardHit> hit = Find(segment, false)) {
      if (planes_.size() == kMostGuardPlanes || hit->shortfall <= 0)
        return Retreat(segment, *hit, path);
      planes_.push_back(
          {*hit, hit->shortfall + dot(segment.travel - wanted, hit->normal)});
      segment.travel = wanted + Project();
    }
    path.push_back(segment);
  }

  // After the first hit, the next step's contact gives the bounce and the
  // event. A ball that is held again has lost that chance, and is stopped here.
  void StopHeld() {
    for (const bool is_static : {false, true}) {
      for (const Plane& plane : planes_) {
        if (plane.hit.held && IsStatic(plane.hit) == is_static) Stop(plane.hit);
      }
    }
  }

 private:
  // It asks that the correction be at least `offset` along the hit's normal.
  struct Plane {
    GuardHit hit;
    float offset;
    float push = 0;
  };

  std::optional<GuardHit> Find(const PathSegment& segment,
                               bool static_only) const {
    return FindGuardHit(state_, broad_phase_, paths_, index_, segment,
                        static_only);
  }
  uint32_t OtherBody(const GuardHit& hit) const {
    return state_.colliders[hit.other_collider].body;
  }
  bool IsStatic(const GuardHit& hit) const {
    return state_.bodies[OtherBody(hit)].type == BodyType::kStatic;
  }

  // The least correction that satisfies the planes, by projected Gauss-Seidel.
  Vec3 Project() {
    Vec3 correction(0);
    for (Plane& plane : planes_) plane.push = 0;
    for (int round = 0; round < kProjectionRounds; ++round) {
      for (Plane& plane : planes_) {
        const Vec3 way = plane.hit.normal * body_.free_linear();
        const float change =
            std::max(-plane.push, (plane.offset - dot(correction, way)) /
                                      LengthSquared(way));
        plane.push += change;
        correction += way * change;
      }
    }
    return correction;
  }

  void Retreat(PathSegment segment, const GuardHit& last, Path& path) {
    planes_.push_back({last});
    const auto moving = std::ranges::find_if_not(
        planes_, [&](const Plane& plane) { return IsStatic(plane.hit); });
    if (moving != planes_.end()) {
      const uint32_t carrier = OtherBody(moving->hit);
      segment = Carried(body_, segment.start, segment.begin,
                        state_.bodies[carrier], paths_.Of(state_, carrier));
    }
    const float time = ClearUntil(segment);
    path.push_back(segment.Part(segment.begin, time));
    if (time < 1) path.push_back({time, 1, segment.At(time)});
  }

  // A hit's time is that on a chord, where the ball itself may be farther in.
  // So the shorter path is cast again.
  float ClearUntil(const PathSegment& segment) const {
    float time = 1;
    for (int round = 0; round < kMostGuardPlanes; ++round) {
      const std::optional<GuardHit> hit =
          Find(segment.Part(segment.begin, time), true);
      if (!hit) return time;
      time = round == 0 ? hit->time : 0.5F * (segment.begin + hit->time);
    }
    return segment.begin;
  }

  void Stop(const GuardHit& hit) {
    const Body& other = state_.bodies[OtherBody(hit)];
    const Vec3 arm =
        body_.rotation * GuardArm(state_.colliders[hit.own_collider]);
    const Vec3 closing =
        other.VelocityAt(Vec3(body_.center - other.center) + arm) -
        body_.VelocityAt(arm);
    const InverseMass inverse = InverseMass::Of(body_);
    const Vec3 impulse =
        hit.normal * (std::max(0.0F, dot(closing, hit.normal)) /
                      inverse.At(arm, hit.normal));
    const Velocity next = {body_.linear + inverse.linear * impulse,
                           body_.angular + inverse.Turn(cross(arm, impulse))};
    if (next.HasOverflowed()) return;
    body_.linear = LimitSpeed(next.linear);
    body_.angular = LimitSpeed(next.angular);
  }

  State& state_;
  const BroadPhase& broad_phase_;
  const Paths& paths_;
  uint32_t index_;
  Body& body_;
  absl::InlinedVector<Plane, kMostGuardPlanes + 1> planes_;
};

void CorrectPath(State& state, BroadPhase& broad_phase, Paths& paths,
                 uint32_t body) {
  const Path path = paths.Of(state, body);
  const PathSegment* blocked =
      FindBlockedSegment(state, broad_phase, paths, body, path);
  // A user's filter may have changed its mind.
  if (blocked == path.end()) return;
  Path corrected(path.begin(), blocked);
  PathCorrector corrector(state, broad_phase, paths, body);
  corrector.Run(*blocked, corrected);
  PHYSD_ASSERT(corrected.front().begin == 0 && corrected.back().end == 1);
  if (!state.bodies[body].awake()) Wake(state, body);
  corrector.StopHeld();
  Redirect(state, broad_phase, paths, body, std::move(corrected));
}

}  // namespace

// Nearly every path is clear, so the casts are shared out, and the few bodies
// that need more are then taken in order.
void Guard::Run(State& state, BroadPhase& broad_phase, Paths& paths,
                std::span<const uint32_t> moved,
                std::span<const uint32_t> intruded, WorkerGroup& workers) {
  found_.Fit(workers);
  const size_t count = moved.size() + intruded.size();
  const auto check = [&](size_t i, int worker) {
    const uint32_t body =
        i < moved.size() ? moved[i] : intruded[i - moved.size()];
    if (state.bodies[body].inverse_mass == 0) return;
    const Path path = paths.Of(state, body);
    if (FindBlockedSegment(state, broad_phase, paths, body, path) != path.end())
      found_[worker].push_back(body);
  };
  workers.ForEach(count, state.hooks.contact_filter ? count : 64,
                  [&](size_t begin, size_t end, int worker) {
                    for (size_t i = begin; i < end; ++i) check(i, worker);
                  });
  to_correct_.clear();
  found_.Merge(std::identity(), to_correct_);
  to_correct_.erase(std::ranges::unique(to_correct_).begin(),
                    to_correct_.end());
  std::vector<Setback> held;
  for (const uint32_t body : to_correct_) {
    const DVec3 solved = state.bodies[body].center;
    CorrectPath(state, broad_phase, paths, body);
    if (state.bodies[body].jointed)
      held.push_back({body, state.bodies[body].center - solved});
  }
  if (held.empty()) return;
  for (const uint32_t body :
       DragJoined(state, broad_phase, paths, std::move(held)))
    CorrectPath(state, broad_phase, paths, body);
}

}  // namespace physd::internal
