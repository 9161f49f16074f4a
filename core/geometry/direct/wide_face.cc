#include "core/geometry/direct/wide_face.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace physd::internal {

float WideFace::FindPatch(const PlacedShape& b, float margin,
                          Patch& patch) const {
  const Convex& core = b.shape->convex;
  const Vec3 up = normal_ * b.rotation;
  const float height = height_ - core.radius;
  const Transform to_surface = {b.rotation,
                                Vec3(b.position) - normal_ * core.radius};
  patch.Reset(normal_, 0, core.radius,
              Patch::kFaceOfA | Patch::kSupportsB | Patch::kFarFromEdges);
  if (core.polytope == nullptr) {
    float least = kHuge;
    for (uint32_t i = 0; i <= (core.kind == ConvexKind::kSegment ? 1 : 0);
         ++i) {
      const float gap = dot(core.corners[i], up) + height;
      least = std::min(least, gap);
      if (gap <= margin)
        patch.points.push_back({to_surface.Apply(core.corners[i]), gap, i});
    }
    return least;
  }
  const auto vertices = core.polytope->vertices();
  std::array<Float4, Polytope::kMostSampled / 4> gaps;
  Float4 least = Splat4(kHuge);
  uint64_t low = 0;
  for (size_t i = 0; 4 * i < vertices.size(); ++i) {
    gaps[i] = core.polytope->packed()[i].Dot(up) + height;
    least = Min4(least, gaps[i]);
    low |= uint64_t{LanesOf(gaps[i] <= margin)} << 4 * i;
  }
  for (low &= UINT64_MAX >> (64 - vertices.size()); low != 0; low &= low - 1) {
    const uint32_t i = std::countr_zero(low);
    patch.points.push_back(
        {to_surface.Apply(vertices[i]), gaps[i / 4][i % 4], i});
  }
  return -MaxOfLanes(-least)[0];
}

}  // namespace physd::internal
