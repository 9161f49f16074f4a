#include "core/narrow_phase/collide.h"

#include <algorithm>
#include <utility>

#include "core/math/tolerances.h"
#include "core/narrow_phase/box_axes.h"
#include "core/narrow_phase/seams.h"
#include "core/narrow_phase/separation.h"

namespace physd::internal {
namespace {

constexpr size_t kMostPatches = 8;
// Patches whose normals have this cosine become one.
constexpr float kMergeCosine = 0.9995F;

// Replaces the patch by one along the face normal of `element`, which is a
// (side 1) or b (side -1).
void UseFace(const Convex& a, const Convex& b, const Separation& separation,
             float side, float margin, Patch& patch) {
  const Convex& element = side > 0 ? a : b;
  const Convex& other = side > 0 ? b : a;
  const Vec3 outward = FaceNormal(element, other.center - element.corners[0]);
  ClipAlong(a, b, outward * side, margin, patch);
  // No point is deeper than the overlap, unless it lies behind the face.
  const float floor = separation.distance > 0
                          ? 0.5F * separation.distance
                          : 4 * separation.distance - 0.1F * other.inner_radius;
  if (patch.LeastSeparation() < floor) patch.points.clear();
}

class PairCollider {
 public:
  PairCollider(const CollisionQuery& query, Collision& result)
      : query_(query),
        result_(result),
        travel_(query.motion.Travel()),
        sweep_(query.motion.Sweep()),
        least_margin_(kLeastMargin * query.length_unit),
        near_gap_(kNearGap * query.length_unit),
        size_(std::min(query.a.shape->convex.inner_radius,
                       query.b.shape->convex.inner_radius)),
        widest_margin_(MarginFor(length(travel_))) {}

  void Run() {
    const bool convex = query_.a.shape->kind != ShapeKind::kMesh &&
                        query_.b.shape->kind != ShapeKind::kMesh;
    result_.patches.clear();
    result_.reusable = true;
    result_.clearance = convex ? kHuge : least_margin_;
    hint_ = convex ? query_.hint : Vec3(0);
    const float reach = MarginFor(0);
    ForEachPiecePair(query_.a, query_.b, travel_, reach,
                     [&](const Piece& a, const Piece& b) { AddPieces(a, b); });
    for (Patch& patch : result_.patches) patch.Reduce(0.02F * size_);
  }

 private:
  float MarginFor(float approach) const {
    return std::max(least_margin_, std::min(query_.margin_limit,
                                            least_margin_ + sweep_ +
                                                std::max(0.0F, approach)));
  }
  float MarginAlong(const Vec3& normal) const {
    return MarginFor(-dot(travel_, normal));
  }

  void AddPieces(const Piece& a, const Piece& b) {
    if (a.mesh != nullptr && b.mesh != nullptr && b.convex.radius == 0) {
      Piece padded = b;
      padded.convex.radius =
          std::min(kMeshSkin * query_.length_unit, 0.05F * size_);
      AddPieces(a, padded);
      return;
    }
    Patch patch;
    FindPatch(a, b, patch);
    if (patch.points.empty()) return;
    for (PatchPoint& point : patch.points) {
      point.id += a.element * 0x9E3779B1 + b.element * 0x85EBCA77;
    }
    Merge(std::move(patch));
  }

  // Records a separation, and returns whether it is near enough for a contact.
  bool InReach(const Vec3& normal, float distance) {
    result_.hint = normal;
    result_.clearance = std::min(result_.clearance, distance);
    return distance <= MarginAlong(normal);
  }

  // The plane at the nearest points would deflect a body that is passing by.
  bool NeedsCast(const Vec3& normal, float distance) const {
    return distance > near_gap_ && distance < sweep_ - dot(travel_, normal) &&
           length(Across(travel_, normal)) + sweep_ >
               std::max(near_gap_, kCastShare * size_);
  }

  // Returns false if the general way is needed after all.
  bool FindBoxPatch(const Convex& a, const Convex& b, Patch& patch) {
    const auto [normal, distance] = FindBoxAxis(a, b, widest_margin_);
    if (!InReach(normal, distance)) return true;
    if (NeedsCast(normal, distance)) return false;
    ClipAlong(a, b, normal, MarginAlong(normal), patch);
    if (patch.points.empty()) return false;
    const PatchPoint& point = patch.points[0];
    SlideOverLedge(a, b, {normal, point.separation, point.position}, patch);
    return true;
  }

  void FindPatch(const Piece& a, const Piece& b, Patch& patch) {
    const bool boxes = a.convex.kind == ConvexKind::kBox &&
                       b.convex.kind == ConvexKind::kBox && !a.convex.planar;
    if (boxes && FindBoxPatch(a.convex, b.convex, patch)) return;
    const Separation separation =
        FindSeparation(a.convex, b.convex, widest_margin_, hint_);
    if (!InReach(separation.normal, separation.distance) ||
        SlideOverLedge(a.convex, b.convex, separation, patch)) {
      return;
    }
    if (!NeedsCast(separation.normal, separation.distance)) {
      BuildSeamless(a, b, b.convex, separation, MarginAlong(separation.normal),
                    patch);
      return;
    }
    result_.reusable = false;
    const auto hit = Cast(a.convex, b.convex, query_.motion, separation, 0,
                          kCastGap * query_.length_unit + 0.02F * sweep_);
    if (!hit) return;
    BuildSeamless(a, b, hit->moved, hit->separation,
                  hit->separation.distance + least_margin_ + sweep_, patch);
    if (patch.points.empty() && a.mesh != nullptr) LandOnSeam(a, *hit, patch);
    RewindToStart(hit->time, separation.distance, patch);
  }

  bool SlideOverLedge(const Convex& a, const Convex& b,
                      const Separation& separation, Patch& patch) {
    const float height =
        std::min(query_.ledge_height, kLedgeShare * b.inner_radius);
    if (height == 0 || a.polytope == nullptr) return false;
    const Ledge ledge =
        FindLedge(a, b, separation.PointOnA(), separation.normal,
                  query_.motion.Velocity(), query_.rise, height);
    if (ledge.near) result_.reusable = false;
    // What falls onto the face from above it needs a cast.
    if (!ledge.face || sweep_ > height) return false;
    ClipAlong(a, b, *ledge.face, MarginAlong(*ledge.face), patch);
    return separation.distance < least_margin_ || !patch.points.empty() ||
           !NeedsCast(separation.normal, separation.distance) ||
           -b.Extent(-*ledge.face) - a.Extent(*ledge.face) < near_gap_;
  }

  static void BuildSeamless(const Piece& a, const Piece& b, const Convex& moved,
                            Separation separation, float margin, Patch& patch) {
    const Vec3 on_a = separation.PointOnA();
    if (a.mesh != nullptr && !IsExposed(a, a.convex, on_a, separation.normal)) {
      UseFace(a.convex, moved, separation, 1, margin, patch);
      return;
    }
    Vec3 outward = -separation.normal;
    if (b.mesh != nullptr &&
        !IsExposed(b, moved, separation.point - outward * moved.radius,
                   outward)) {
      UseFace(a.convex, moved, separation, -1, margin, patch);
      return;
    }
    separation.normal = -outward;
    BuildPatch(a.convex, moved, separation, margin, patch);
  }

  // A cast may stop just beside each of the triangles that share a seam.
  void LandOnSeam(const Piece& a, const CastHit& hit, Patch& patch) const {
    const Vec3 normal = FaceNormal(a.convex, hit.separation.normal);
    const Vec3 lowest = hit.moved.Support(-normal) - normal * hit.moved.radius;
    const float gap = dot(lowest - a.convex.corners[0], normal);
    if (gap < -near_gap_ || dot(travel_, normal) > -least_margin_) return;
    BuildPatch(a.convex, hit.moved, {normal, gap, lowest}, least_margin_,
               patch);
  }

  // Keeps the normal and lever arms of the hit, and sets the separations that
  // the solver's own estimate will bring to zero at that time.
  void RewindToStart(float time, float start_distance, Patch& patch) const {
    if (patch.points.empty()) return;
    const Motion& a = query_.motion.a;
    const Motion& b = query_.motion.b;
    const Mat3 turn_a = a.RotationAt(time);
    const Mat3 turn_b = b.RotationAt(time);
    const Vec3 normal = patch.normal = turn_a * patch.normal;
    const Vec3 shift = b.ShiftAt(time) - a.ShiftAt(time);
    const float at_hit = patch.LeastSeparation();
    for (PatchPoint& point : patch.points) {
      const Vec3 arm_b = turn_a * (point.position - a.pivot) + a.pivot - shift;
      const Vec3 core_b = arm_b + normal * patch.rolling_radius_b;
      const Vec3 core_a = arm_b + shift - a.pivot -
                          normal * (point.separation + patch.rolling_radius_a);
      const float change = dot(
          normal, shift + turn_b * core_b - core_b - turn_a * core_a + core_a);
      point.position = arm_b;
      point.separation = std::max(point.separation - change,
                                  std::min(start_distance, near_gap_));
    }
    patch.shift_on_a = shift + normal * (patch.LeastSeparation() - at_hit);
  }

  void Merge(Patch patch) {
    std::vector<Patch>& patches = result_.patches;
    for (Patch& other : patches) {
      if (dot(other.normal, patch.normal) < kMergeCosine) continue;
      if (patch.LeastSeparation() < other.LeastSeparation()) {
        std::swap(patch, other);
      }
      other.points.insert(other.points.end(), patch.points.begin(),
                          patch.points.end());
      if (other.points.size() > 64) other.Reduce(0.02F * size_);
      return;
    }
    patches.push_back(std::move(patch));
    if (patches.size() <= kMostPatches) return;
    patches.erase(
        std::ranges::max_element(patches, {}, &Patch::LeastSeparation));
  }

  const CollisionQuery& query_;
  Collision& result_;
  Vec3 travel_;
  float sweep_;
  float least_margin_;
  float near_gap_;
  float size_;
  float widest_margin_;
  Vec3 hint_{0};
};

}  // namespace

void Collide(const CollisionQuery& query, Collision& result) {
  PairCollider(query, result).Run();
}

}  // namespace physd::internal
