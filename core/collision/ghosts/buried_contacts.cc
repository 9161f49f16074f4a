#include "core/collision/ghosts/buried_contacts.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/base/tolerances.h"
#include "core/collision/reduction.h"
#include "core/geometry/faces.h"

namespace physd::internal {

namespace {

// A manifold as one of its colliders sees it, relative to that body's centre of
// mass. The other collider is its ground.
class Footprint {
 public:
  Footprint(const State& state, const Contact& contact,
            const Manifold& manifold, bool is_b)
      : manifold_(manifold),
        ground_(is_b ? contact.collider_a : contact.collider_b),
        on_face_(
            (manifold.faces & (is_b ? Patch::kFaceOfA : Patch::kFaceOfB)) != 0),
        normal_(manifold.turn * manifold.normal * (is_b ? 1 : -1)) {
    const Body& a = state.bodies[contact.body_a];
    DVec3 offset = a.center - state.bodies[contact.body_b].center;
    // A static body's arm starts from where b's centre was.
    if (a.type == BodyType::kStatic) offset += contact.offset;
    const Vec3 on_a = manifold.turn * manifold.arm_a;
    const Vec3 on_b = manifold.turn * manifold.arm_b;
    center_ = is_b ? Vec3(offset) + on_a : on_b - Vec3(offset);
    to_own_ = (is_b ? on_b : on_a) - center_;
  }

  uint32_t ground() const { return ground_; }
  // Whether the normal is that of a face of the ground.
  bool on_face() const { return on_face_; }
  bool on_either_face() const { return manifold_.faces != 0; }
  // Out of the ground, and on it.
  Vec3 normal() const { return normal_; }
  Vec3 center() const { return center_; }
  // From a point of the ground to the one that will meet it.
  Vec3 to_own() const { return to_own_; }

  template <typename Visit>
  void ForEachPoint(Visit visit) const {
    const Vec3 tangent = manifold_.turn * manifold_.tangent;
    const Vec3 bitangent = cross(manifold_.turn * manifold_.normal, tangent);
    for (int i = 0; i < manifold_.point_count; ++i)
      visit(center_ + tangent * manifold_.u[i] + bitangent * manifold_.v[i]);
  }

 private:
  const Manifold& manifold_;
  uint32_t ground_;
  bool on_face_;
  Vec3 normal_;
  Vec3 center_;
  Vec3 to_own_;
};

// Whether the part of `convex` that faces `outward` is no obstacle to what
// slides on the plane.
bool LiesLow(const Convex& convex, Vec3 outward, Vec3 up, float level) {
  if (convex.Extent(up) <= level) return true;
  if (convex.radius > 0 || convex.kind > ConvexKind::kPolytope) return false;
  if (convex.kind <= ConvexKind::kTriangle) {
    return dot(FaceNormal(convex, up), up) > kGentleCosine;
  }
  Feature face;
  convex.FindFeature(outward, face);
  return dot(face.normal, up) > kGentleCosine ||
         std::all_of(face.points.begin(), face.points.begin() + face.count,
                     [&](Vec3 point) { return dot(point, up) <= level; });
}

// The faces that support one collider.
class Supports {
 public:
  Supports(const State& state, uint32_t collider)
      : state_(state),
        own_(state.colliders[collider]),
        body_(state.bodies[own_.body]),
        ledge_(std::min(state.tuning.contact_tolerance,
                        kLedgeShare * own_.shape->convex.inner_radius)) {}

  bool empty() const { return planes_.empty(); }

  void Add(const Footprint& face) {
    planes_.push_back({face.normal(), dot(face.normal(), face.center()),
                       state_.colliders[face.ground()].body});
  }

  // A face that is nearly the support's own goes on bearing its share, as do
  // the neighbours in a stack, which tilt a little.
  bool Bury(const Footprint& footprint) const {
    return std::ranges::any_of(planes_, [&](const Plane& plane) {
      const float cosine = dot(plane.normal, footprint.normal());
      if (cosine > (footprint.on_face() ? kGentleCosine : kSameCosine))
        return false;
      // Faces that pinch a body would bury each other.
      if (cosine < -kGentleCosine) return false;
      const bool loose = IsLoose(plane, footprint);
      return !(loose && footprint.on_either_face() && cosine > kFlushCosine) &&
             IsBehind(plane, footprint, loose);
    });
  }

 private:
  struct Plane {
    Vec3 normal;
    float level;
    uint32_t body;
  };

  // Whether the two can move apart under the load.
  bool IsLoose(const Plane& plane, const Footprint& footprint) const {
    const uint32_t ground = state_.colliders[footprint.ground()].body;
    return ground != plane.body && (state_.bodies[ground].dynamic() ||
                                    state_.bodies[plane.body].dynamic());
  }

  // A mesh is supported piece by piece, and another piece may hang lower. So
  // only what is level with the plane is buried for it.
  bool IsBehind(const Plane& plane, const Footprint& footprint,
                bool loose) const {
    const float lowest = own_.shape->mesh ? plane.level - ledge_ : -kHuge;
    bool low = true;
    Bounds region;
    footprint.ForEachPoint([&](Vec3 point) {
      low &= dot(point, plane.normal) <= plane.level + ledge_ &&
             dot(point + footprint.to_own(), plane.normal) >= lowest;
      region.Add(point);
    });
    if (!low || Rises(plane, footprint)) return false;
    const Collider& ground = state_.colliders[footprint.ground()];
    ground.Place(state_.bodies[ground.body], body_.center)
        .ForEachPiece(
            region.Grown(state_.tuning.near_gap), [&](const Piece& piece) {
              low =
                  low && (loose ? IsFlush(piece.convex, plane)
                                : LiesLow(piece.convex, footprint.normal(),
                                          plane.normal, plane.level + ledge_));
            });
    return low;
  }

  // Whether the ground there comes up through the plane in this step.
  bool Rises(const Plane& plane, const Footprint& footprint) const {
    const auto velocity = [&](uint32_t index) {
      const Body& body = state_.bodies[index];
      return body.VelocityAt(Vec3(body_.center - body.center) +
                             footprint.center());
    };
    const Vec3 relative = velocity(state_.colliders[footprint.ground()].body) -
                          velocity(plane.body);
    return dot(relative, plane.normal) * state_.tuning.step_seconds > ledge_;
  }

  // In a pile, things lie behind a loose body's face by chance, and that face
  // may give way. So there it takes a second face, level with the first.
  bool IsFlush(const Convex& convex, const Plane& plane) const {
    if (convex.radius > 0) return false;
    const float top = convex.Extent(plane.normal);
    if (convex.kind <= ConvexKind::kTriangle)
      return top <= plane.level + ledge_;
    Feature face;
    convex.FindFeature(plane.normal, face);
    return dot(face.normal, plane.normal) > kFlushCosine &&
           top <= plane.level + ledge_ && top >= plane.level - ledge_;
  }

  const State& state_;
  const Collider& own_;
  const Body& body_;
  // Lower ledges count as flush.
  float ledge_;
  absl::InlinedVector<Plane, 8> planes_;
};

// One point of a patch as one of its colliders sees it, in the frame of the
// pair's query.
struct PatchSide {
  const PlacedShape& ground;
  const PlacedShape& own;
  Vec3 normal;
  Vec3 on_ground;
  float gap;
  bool on_face;
};

// A supporting face can bury a patch only at the top edge of the ground, so
// another face of the ground must pass near the patch. `loose` says that the
// ground is a dynamic body of one collider. Then that face has to be flush with
// the support, and the collider must lie in front of it too.
bool IsAtEdge(const PatchSide& side, bool loose, float ledge) {
  const auto& [ground, own, normal, on_ground, gap, on_face] = side;
  const Convex& solid = ground.shape->convex;
  const Convex& convex = own.shape->convex;
  const Vec3 met = normal * ground.rotation;
  const auto local = [&](Vec3 point) {
    return (point - Vec3(ground.position)) * ground.rotation;
  };
  const Vec3 point = local(on_ground);
  const Vec3 center = local(Vec3(own.position) + own.rotation * convex.center);
  const float slack = 2 * ledge + kFlushSine * own.shape->inner.depth;
  const float most_below = slack + std::max(gap, 0.0F);
  const float least_above = loose ? own.shape->inner.depth - slack : -kHuge;
  const auto is_flush = [&](Vec3 face_normal, float offset) {
    const Vec3 up = ground.rotation * face_normal;
    const Vec3 lowest =
        Vec3(own.position) + own.rotation * convex.Support(-up * own.rotation);
    return dot(face_normal, local(lowest)) - convex.radius >=
           offset - slack - kFlushSine * length(lowest - on_ground);
  };
  for (const auto& [normals, offsets, faces] : solid.polytope->planes()) {
    unsigned lanes =
        ~LanesOf(Min4(normals.Dot(point) + most_below,
                      normals.Dot(center) - least_above) < offsets) &
        15;
    if (on_face) lanes &= ~LanesOf(normals.Dot(met) > kFlushCosine);
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      if (!loose || is_flush(normals[lane], offsets[lane])) return true;
    }
  }
  return false;
}

// Whether dynamic bodies may begin to push before they are collided again. A
// manifold that bears a load has been found to be real.
bool IsArriving(const CollisionQuery& query, std::span<const Patch> patches,
                const Contact& contact) {
  return patches.size() > 1 ||
         (contact.manifolds[0].normal_impulse == PerPoint{} &&
          LeastGapInStep(patches[0], query.motion) <
              kRecycleDriftShare * query.least_margin);
}

// A quick test that errs towards true. MarkBuried decides.
bool MayBeBuried(const State& state, const CollisionQuery& query,
                 const Contact& contact, const Patch& patch, bool is_b) {
  if (is_b && (patch.faces & Patch::kFarFromEdges)) return false;
  const PlacedShape& own = is_b ? query.b : query.a;
  const PlacedShape& ground = is_b ? query.a : query.b;
  const Convex& solid = ground.shape->convex;
  const bool loose =
      !contact.level &&
      !state.bodies[is_b ? contact.body_a : contact.body_b].compound;
  if (loose && solid.radius > 0) return false;
  if (own.shape->kind != ShapeKind::kConvex || solid.polytope == nullptr ||
      solid.polytope->faces().size() > Polytope::kMostSampled)
    return true;
  const PatchPoint& point = patch.points[0];
  return IsAtEdge(
      {ground, own, is_b ? patch.normal : -patch.normal,
       point.position - patch.normal * (is_b ? point.separation : 0),
       point.separation, patch.faces != 0},
      loose, state.tuning.contact_tolerance);
}

using ContactList = absl::InlinedVector<Contact*, 16>;

// Each side's marks are written only by that side's check.
void MarkBuried(State& state, uint32_t collider, const ContactList& contacts) {
  size_t manifolds = 0;
  for (Contact* contact : contacts) {
    (contact->collider_b == collider ? contact->buried_for_b
                                     : contact->buried_for_a) = false;
    manifolds += contact->manifolds.size();
  }
  Supports supports(state, collider);
  for (const Contact* contact : contacts) {
    const bool is_b = contact->collider_b == collider;
    for (const Manifold& manifold : contact->manifolds) {
      if (manifolds > 1 &&
          (manifold.faces & (is_b ? Patch::kSupportsB : Patch::kSupportsA)))
        supports.Add(Footprint(state, *contact, manifold, is_b));
    }
  }
  for (Contact* contact : contacts) {
    const bool is_b = contact->collider_b == collider;
    for (Manifold& manifold : contact->manifolds) {
      const bool buried =
          !supports.empty() &&
          supports.Bury(Footprint(state, *contact, manifold, is_b));
      (is_b ? manifold.buried_for_b : manifold.buried_for_a) = buried;
      (is_b ? contact->buried_for_b : contact->buried_for_a) |= buried;
    }
  }
}

}  // namespace

void SuspectBuried(const State& state, const CollisionQuery& query,
                   std::span<const Patch> patches, Contact& contact) {
  const bool any = !contact.manifolds.empty() &&
                   (contact.level || IsArriving(query, patches, contact));
  contact.buried_for_a = any && !contact.level &&
                         MayBeBuried(state, query, contact, patches[0], false);
  contact.buried_for_b =
      any && MayBeBuried(state, query, contact, patches[0], true);
}

void BuriedContacts::Begin(const State& state, const WorkerGroup& workers) {
  if (queued_.size() < state.colliders.end())
    queued_.resize(state.colliders.end());
  found_.Fit(workers);
}

void BuriedContacts::Queue(uint32_t collider, int worker) {
  const std::atomic_ref<uint8_t> queued(queued_[collider]);
  if (queued.load(std::memory_order_relaxed) == 0 &&
      queued.exchange(1, std::memory_order_relaxed) == 0)
    found_[worker].push_back(collider);
}

void BuriedContacts::Run(State& state, WorkerGroup& workers) {
  colliders_.clear();
  found_.Gather(std::identity(), colliders_);
  for (const uint32_t collider : colliders_) queued_[collider] = 0;
  const auto mark = [&](uint32_t collider) {
    ContactList contacts;
    for (const uint32_t index : state.colliders[collider].contacts) {
      Contact& contact = state.contacts[index];
      Prefetch<3>(contact);
      contacts.push_back(&contact);
    }
    MarkBuried(state, collider, contacts);
  };
  workers.ForEach(
      colliders_.size(), 16, [&](size_t begin, size_t end, int /*worker*/) {
        ForEachPrefetched(
            std::span(colliders_).subspan(begin, end - begin),
            [&](uint32_t collider) { Prefetch<2>(state.colliders[collider]); },
            mark);
      });
}

}  // namespace physd::internal
