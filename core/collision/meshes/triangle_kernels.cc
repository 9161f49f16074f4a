// Finds the points of a block of triangles: see triangle_batch.h.
#include "core/collision/meshes/triangle_batch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/collision/meshes/triangle_kernels.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "core/collision/meshes/point_cast-inl.h"
#include "core/collision/meshes/triangle_block-inl.h"

HWY_BEFORE_NAMESPACE();
namespace physd::internal::HWY_NAMESPACE {
namespace {

class BlockCollider {
 public:
  HWY_INLINE BlockCollider(const BulkQuery& query,
                           std::span<const uint32_t> elements,
                           BulkResult* results)
      : query_(query), elements_(elements), results_(results) {}

  // Returns the bits of TriangleBatch::found and TriangleBatch::left.
  HWY_INLINE std::pair<uint32_t, uint32_t> Run() {
    block_.LoadFaces(query_, elements_);
    MeasureVertices();
    const uint32_t near =
        LanesOutside(lowest_ > margin_) & ((1U << elements_.size()) - 1);
    if (near == 0) return {0, 0};
    block_.LoadFlatness(*query_.mesh, elements_, near);
    const Mask gentle = block_.slope < Splat(kBulkAngle);
    if (hn::AllFalse(Tag(), gentle)) return {0, near};
    // No point is within the margin of the other lanes.
    margin_ = hn::IfThenElse(gentle, margin_, Splat(-kHuge));
    holds_ = HoldsAlongPath();
    most_lean_ =
        query_.radius > 0
            ? Splat(kHuge)
            : Fused(block_.slope, Splat(kTangentPerChord), Splat(kSmoothAngle));
    block_.LoadSides(query_);
    if (query_.casts) cast_.Load(query_, block_.face);
    for (size_t lane = 0; lane < elements_.size(); ++lane)
      results_[lane].points.clear();
    AddEdges(AddVertices());
    if (!query_.faces.empty()) AddCorners();
    const Mask has_points = deepest_ <= margin_;
    const uint32_t found =
        LanesIn(hn::And(has_points, IsSettled())) & near & ~full_;
    const uint32_t clear =
        LanesIn(hn::And(gentle, hn::AndNot(has_points, IsClear())));
    StoreGaps(found);
    return {found, near & ~found & ~clear};
  }

 private:
  HWY_INLINE void MeasureVertices() {
    for (size_t i = 0; i < query_.vertices.size(); ++i) {
      gaps_[i] = block_.face.HeightOf(SplatVector(query_.vertices[i]));
      lowest_ = Smaller(lowest_, gaps_[i]);
    }
    approach_ = hn::Neg(Dot(block_.face.normal, SplatVector(query_.travel)));
    margin_ = Smaller(
        Splat(query_.margin_limit),
        Splat(query_.least_margin + query_.swing) + Larger(approach_, Zeros()));
  }

  // `lean` is the tangent of the angle from the triangle's normal to the true
  // one.
  HWY_INLINE void NoteDeepest(Mask lanes, Wide gap, Wide lean) {
    const Mask deeper = hn::And(lanes, gap < deepest_);
    deepest_ = hn::IfThenElse(deeper, gap, deepest_);
    lean_ = hn::IfThenElse(deeper, lean, lean_);
  }

  HWY_INLINE void NoteHit(Mask lanes, Wide time) {
    time_ = hn::IfThenElse(lanes, Smaller(time_, time), time_);
  }

  // `ids` are whole numbers: see BulkPointId.
  HWY_INLINE void AddPoints(Mask mask, const WideVector& position, Wide gap,
                            Wide ids) {
    uint32_t lanes = LanesIn(mask) & ((1U << elements_.size()) - 1);
    if (lanes == 0) return;
    HWY_ALIGN float values[5][kLanes];
    hn::Store(position.x, Tag(), values[0]);
    hn::Store(position.y, Tag(), values[1]);
    hn::Store(position.z, Tag(), values[2]);
    hn::Store(gap, Tag(), values[3]);
    hn::Store(ids, Tag(), values[4]);
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      auto& points = results_[lane].points;
      if (points.size() == points.capacity()) {
        full_ |= 1U << lane;
        continue;
      }
      points.push_back({Vec3(values[0][lane], values[1][lane], values[2][lane]),
                        values[3][lane],
                        static_cast<uint32_t>(values[4][lane])});
    }
  }

  // For a crossing or a corner. One of a polytope's that leans much more than
  // the mesh bends is not the first to touch, and is left out.
  HWY_INLINE void AddLeaning(Mask lanes, const WideVector& position, Wide gap,
                             Wide lean, Wide ids) {
    lanes = hn::And(
        lanes, hn::And(block_.slope > Splat(kFlatAngle), lean <= most_lean_));
    if (hn::AllFalse(Tag(), lanes)) return;
    const Mask no_ridge = IsNoRidge(lean);
    ids += hn::IfThenZeroElse(no_ridge, Splat(BulkPointId::kMayBeRidge));
    if (query_.casts) {
      const Wide time = cast_.TimeOfHit(position, gap);
      const Mask passes =
          hn::And(PointCast::Flies(time),
                  block_.Outside(cast_.PathOf(position, time).hit) > Zeros());
      lanes = hn::AndNot(hn::And(passes, no_ridge), lanes);
      ids += hn::IfThenElseZero(passes, Splat(BulkPointId::kPasses));
      NoteHit(lanes, time);
    }
    AddPoints(lanes, position, gap, ids);
  }

  // The lanes whose triangle a cast vertex counts for. `over` has those that it
  // starts over. A vertex that skims the mesh is held up by the triangle
  // before, so it meets a rising one later than its free path does.
  HWY_INLINE Mask CastVertex(const WideVector& start, Wide gap, Mask near,
                             Mask over) {
    const Wide time = cast_.TimeOfHit(start, gap);
    const Mask flies = hn::And(near, PointCast::Flies(time));
    if (!hn::AllFalse(Tag(), flies)) {
      const PointCast::Path path = cast_.PathOf(start, time);
      const Mask skims = hn::And(gap < block_.slope * Splat(query_.path_length),
                                 block_.Outside(path.end) <= Zeros());
      over = hn::Or(
          hn::AndNot(flies, over),
          hn::And(flies, hn::Or(block_.Outside(path.hit) <= Zeros(), skims)));
    }
    NoteHit(over, time);
    return over;
  }

  // Returns a bit for each vertex that is within some lane's margin.
  HWY_INLINE uint64_t AddVertices() {
    uint64_t low = 0;
    for (size_t i = 0; i < query_.vertices.size(); ++i)
      low |= static_cast<uint64_t>(!hn::AllFalse(Tag(), gaps_[i] <= margin_))
             << i;
    for (uint64_t rest = low; rest != 0; rest &= rest - 1) {
      const int i = __builtin_ctzll(rest);
      const WideVector vertex = SplatVector(query_.vertices[i]);
      const Mask near = gaps_[i] <= margin_;
      Wide outside = Splat(-kHuge);
      for (int side = 0; side < 3; ++side) {
        const Wide excess = block_.sides[side].HeightOf(vertex);
        outside = Larger(outside, excess);
        beside_[side] =
            hn::IfThenElse(near, Smaller(beside_[side], excess), beside_[side]);
      }
      // The prisms of two triangles part above a ridge.
      const Wide wedge = query_.radius > 0 ? Zeros()
                                           : Larger(gaps_[i], Zeros()) *
                                                 block_.slope * Splat(0.5F);
      Mask over = hn::And(near, outside <= wedge);
      if (query_.casts) over = CastVertex(vertex, gaps_[i], near, over);
      NoteDeepest(over, gaps_[i], Zeros());
      AddPoints(over, vertex, gaps_[i], Splat(i));
    }
    return low;
  }

  HWY_INLINE void AddEdges(uint64_t low) {
    // A polyhedron has fewer than three edges for each vertex.
    std::array<uint8_t, 3 * Polytope::kMostSampled + 1> live;
    size_t count = 0;
    for (size_t i = 0; i < std::min(query_.edges.size(), live.size() - 1);
         ++i) {
      live[count] = i;
      count += (low >> query_.edges[i][0] | low >> query_.edges[i][1]) & 1;
    }
    const bool needs_beside =
        !hn::AllFalse(Tag(), hn::AndNot(holds_, margin_ > Zeros()));
    for (size_t i = 0; i < count; ++i) {
      const Mask level = IsLevel(query_.edges[live[i]]);
      if (needs_beside || !hn::AllFalse(Tag(), level)) AddEdge(live[i], level);
    }
  }

  // Whether the edge is low enough, and rises gently enough, for a crossing of
  // it to be of use.
  HWY_INLINE Mask IsLevel(Polytope::Edge edge) const {
    const Wide first = gaps_[edge[0]];
    const Wide second = gaps_[edge[1]];
    return hn::And(Smaller(first, second) <= margin_,
                   hn::Abs(second - first) <=
                       most_lean_ * Splat(length(query_.vertices[edge[1]] -
                                                 query_.vertices[edge[0]])));
  }

  // Clips the edge to the three sides (Liang and Barsky, 1984). The crossing by
  // which it leaves is this triangle's to give, and the other is a neighbour's.
  HWY_INLINE void AddEdge(uint32_t index, Mask level) {
    const auto [first, second] = query_.edges[index];
    const WideVector from = SplatVector(query_.vertices[first]);
    const WideVector span =
        SplatVector(query_.vertices[second] - query_.vertices[first]);
    const Wide rise = gaps_[second] - gaps_[first];
    // Where it rises out of the margin bounds what is near, as a vertex does.
    const Mask straddles =
        hn::Xor(gaps_[first] <= margin_, gaps_[second] <= margin_);
    const Wide cut = (margin_ - gaps_[first]) / rise;
    Wide enter = Zeros();
    Wide leave = Splat(1);
    Wide enter_rate = Splat(1);
    Wide leave_rate = Splat(1);
    Wide id = Zeros();
    for (int side = 0; side < 3; ++side) {
      const Wide start = block_.sides[side].HeightOf(from);
      const Wide rate = Dot(block_.sides[side].normal, span);
      const Wide share = hn::Neg(start) / rate;
      const Mask starts_outside = start > Zeros();
      const Mask ends_outside = start + rate > Zeros();
      const Mask enters = hn::And(starts_outside, share > enter);
      const Mask leaves = hn::And(ends_outside, share < leave);
      enter =
          hn::IfThenElse(hn::And(starts_outside, ends_outside), Splat(kHuge),
                         hn::IfThenElse(enters, share, enter));
      enter_rate = hn::IfThenElse(enters, rate, enter_rate);
      leave = hn::IfThenElse(leaves, share, leave);
      leave_rate = hn::IfThenElse(leaves, rate, leave_rate);
      id = hn::IfThenElse(leaves,
                          Splat(BulkPointId::kCrossing |
                                side << BulkPointId::kPartShift | index),
                          id);
      beside_[side] = hn::IfThenElse(
          straddles, Smaller(beside_[side], Fused(rate, cut, start)),
          beside_[side]);
    }
    const Mask crosses = hn::And(level, enter <= leave);
    const Wide enter_gap = Fused(rise, enter, gaps_[first]);
    const Wide leave_gap = Fused(rise, leave, gaps_[first]);
    const Mask entering =
        hn::And(hn::And(crosses, enter > Zeros()), enter_gap <= margin_);
    const Mask leaving =
        hn::And(hn::And(crosses, leave < Splat(1)), leave_gap <= margin_);
    if (hn::AllFalse(Tag(), hn::Or(entering, leaving))) return;
    NoteDeepest(entering, enter_gap, hn::Abs(rise / enter_rate));
    const Wide lean = hn::Abs(rise / leave_rate);
    NoteDeepest(leaving, leave_gap, lean);
    AddLeaning(leaving, AddScaled(from, span, leave), leave_gap, lean, id);
  }

  // Of the triangles round a corner, the one that a fixed direction leads into
  // gives it.
  HWY_INLINE void AddCorners() {
    constexpr float kOverlap = 0.05F;
    const WideVector direction =
        Cross(block_.face.normal,
              SplatVector(Vec3(0.48F, 0.6F, 0.64F) * query_.axes));
    const Wide most = Splat(kOverlap) * hn::Sqrt(Dot(direction, direction));
    for (int i = 0; i < 3; ++i) {
      const WideVector corner = InAxes(block_.corners[i], query_.axes);
      const WideVector excess = ExcessOverBounds(corner);
      const Mask near =
          hn::And(margin_ > Zeros(), Dot(excess, excess) <= margin_ * margin_);
      if (hn::AllFalse(Tag(), near)) continue;
      const Mask owns =
          Larger(Dot(block_.sides[i].normal, direction),
                 Dot(block_.sides[(i + 2) % 3].normal, direction)) <= most;
      AddCorner(corner, near, owns,
                BulkPointId::kCorner | i << BulkPointId::kPartShift);
    }
  }

  HWY_INLINE WideVector ExcessOverBounds(const WideVector& point) const {
    const WideVector above = point - SplatVector(query_.bounds.high);
    const WideVector below = SplatVector(query_.bounds.low) - point;
    return {Larger(Larger(above.x, below.x), Zeros()),
            Larger(Larger(above.y, below.y), Zeros()),
            Larger(Larger(above.z, below.z), Zeros())};
  }

  // Casts a ray from the corner along the normal, against the core's faces.
  HWY_INLINE void AddCorner(const WideVector& corner, Mask near, Mask gives,
                            uint32_t id) {
    Wide enter = Splat(-kHuge);
    Wide leave = Splat(kHuge);
    Wide cosine = Splat(1);
    Wide ids = Zeros();
    for (const Polytope::Face& face : query_.faces) {
      const WideVector normal = SplatVector(face.normal);
      const Wide fall = hn::Neg(Dot(normal, block_.face.normal));
      const Mask faces_down = fall > Zeros();
      // A face that is parallel to the ray counts as leaning away from it.
      const Wide share =
          (Dot(normal, corner) - Splat(face.offset)) /
          hn::IfThenElse(faces_down, fall, Smaller(fall, Splat(-1e-12F)));
      const Mask enters = hn::And(faces_down, share > enter);
      enter = hn::IfThenElse(enters, share, enter);
      cosine = hn::IfThenElse(enters, fall, cosine);
      ids = hn::IfThenElse(enters, Splat(id++), ids);
      leave = hn::IfThenElse(faces_down, leave, Smaller(leave, share));
    }
    const Mask hits = hn::And(near, hn::And(enter <= leave, enter <= margin_));
    const Wide lean =
        hn::Sqrt(Larger(FusedMinus(cosine, cosine, Splat(1)), Zeros())) /
        cosine;
    NoteDeepest(hits, enter, lean);
    AddLeaning(hn::And(hits, gives),
               AddScaled(corner, block_.face.normal, enter), enter, lean, ids);
  }

  // Whether the triangle's own normal serves for a point with this lean.
  HWY_INLINE Mask IsNoRidge(Wide lean) const {
    return hn::Or(hn::And(lean <= Splat(kSmoothAngle),
                          block_.slope < Splat(2 * kSmoothAngle)),
                  lean > block_.slope * Splat(kTangentPerChord));
  }

  HWY_INLINE static Mask Everywhere(bool holds) {
    return hn::FirstN(Tag(), holds ? kLanes : 0);
  }

  // Whether the triangle's plane stands for the mesh as far as the core goes.
  HWY_INLINE Mask HoldsAlongPath() const {
    return hn::Or(Everywhere(!query_.fast),
                  hn::And(block_.slope < Splat(query_.most_path_slope),
                          Splat(query_.path_length) < block_.flat_radius));
  }

  // Whether every touch of the surface is over some triangle. A round core can
  // touch a ridge from between the two.
  HWY_INLINE Mask HasNoWedge() const {
    return hn::Or(Everywhere(query_.radius == 0),
                  block_.slope < Splat(kSideSlackShare));
  }

  // For a lane that has points.
  HWY_INLINE Mask IsSettled() const {
    const Mask on_face =
        deepest_ <= lowest_ + Splat(query_.radius == 0 ? query_.slack : 0);
    const Mask no_ridge =
        hn::Or(Everywhere(query_.radius == 0), IsNoRidge(lean_));
    const Wide gap = deepest_ - Splat(query_.resting_gap);
    const Mask needs_cast =
        hn::And(gap > Zeros(), gap < Splat(query_.swing) + approach_);
    const Mask faces_core =
        block_.spine_height > block_.slope * Splat(query_.spine_reach);
    const Mask settled = hn::Or(
        hn::AndNot(needs_cast, on_face),
        hn::And(holds_,
                hn::Or(on_face,
                       hn::And(hn::And(HasNoWedge(), faces_core), no_ridge))));
    return hn::And(settled, deepest_ > Splat(-query_.most_depth));
  }

  // For a lane that has none. A true normal leans by at most the mesh's slope,
  // so what is near can lie only so far beside the triangle.
  HWY_INLINE Mask IsClear() const {
    const Wide reach = Fused(margin_ + Splat(query_.radius), block_.slope,
                             Splat(query_.swing));
    Mask beside = hn::And(HasNoWedge(), holds_);
    for (int side = 0; side < 3; ++side) {
      const Wide inward = Smaller(
          Dot(block_.sides[side].normal, SplatVector(query_.travel)), Zeros());
      beside = hn::Or(beside, beside_[side] + inward > reach);
    }
    return beside;
  }

  HWY_INLINE void StoreGaps(uint32_t lanes) const {
    HWY_ALIGN float values[6][kLanes];
    hn::Store(block_.mesh_normal.x, Tag(), values[0]);
    hn::Store(block_.mesh_normal.y, Tag(), values[1]);
    hn::Store(block_.mesh_normal.z, Tag(), values[2]);
    hn::Store(lowest_, Tag(), values[3]);
    hn::Store(deepest_, Tag(), values[4]);
    hn::Store(time_, Tag(), values[5]);
    for (; lanes != 0; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      results_[lane].normal =
          Vec3(values[0][lane], values[1][lane], values[2][lane]);
      results_[lane].plane_gap = values[3][lane];
      results_[lane].gap = values[4][lane];
      results_[lane].time = values[5][lane];
    }
  }

  // The most that an angle's tangent exceeds its chord by, up to kBulkAngle.
  static constexpr float kTangentPerChord = 1.17F;

  TriangleBlock block_;
  PointCast cast_;
  // By vertex.
  std::array<Wide, Polytope::kMostSampled> gaps_;
  Wide lowest_ = Splat(kHuge);
  Wide approach_;
  Wide margin_;
  // See HoldsAlongPath.
  Mask holds_;
  // The most that a point of any use leans: see AddLeaning.
  Wide most_lean_;
  // Of the points over the triangle.
  Wide deepest_ = Splat(kHuge);
  Wide lean_ = Zeros();
  Wide time_ = Splat(PointCast::kNever);
  // How far outside each side all of the core lies that is within the margin.
  std::array<Wide, 3> beside_ = {Splat(kHuge), Splat(kHuge), Splat(kHuge)};
  const BulkQuery& query_;
  std::span<const uint32_t> elements_;
  BulkResult* results_;
  // The lanes that have more points than a result holds.
  uint32_t full_ = 0;
};

void CollideBatch(const BulkQuery& query, TriangleBatch& batch) {
  const std::span<const uint32_t> elements(batch.elements);
  batch.found = batch.left = 0;
  for (size_t first = 0; first < elements.size(); first += kLanes) {
    const auto [found, left] =
        BlockCollider(
            query,
            elements.subspan(first, std::min(kLanes, elements.size() - first)),
            &batch.results[first])
            .Run();
    batch.found |= found << first;
    batch.left |= left << first;
  }
}

}  // namespace
}  // namespace physd::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace physd::internal {

HWY_EXPORT(CollideBatch);

void CollideInBulk(const BulkQuery& query, TriangleBatch& batch) {
  HWY_DYNAMIC_DISPATCH(CollideBatch)(query, batch);
}

}  // namespace physd::internal
#endif
