#include "core/geometry/mesh.h"

#include <bit>
#include <utility>

#include "core/base/tolerances.h"

namespace physd::internal {

namespace {

auto AppendTo(std::vector<uint32_t>& list) {
  return [&list](std::span<const uint32_t> items) {
    list.insert(list.end(), items.begin(), items.end());
  };
}

}  // namespace

Mesh::Mesh(IndexedMesh mesh, std::vector<uint8_t> materials)
    : planar_(mesh.planar()),
      winding_(mesh.FindWinding()),
      size_(mesh.size()),
      element_size_(mesh.element_size()),
      bounds_(mesh.bounds()),
      form_(std::move(mesh)),
      materials_(std::move(materials)) {}

Mesh::Mesh(HeightGrid grid)
    : size_(grid.size()),
      element_size_(grid.element_size()),
      bounds_(grid.bounds()),
      form_(std::move(grid)) {}

bool Mesh::IsExposed(uint32_t element, uint32_t corner_mask,
                     Vec3 normal) const {
  const int first = std::countr_zero(corner_mask);
  const int last = std::bit_width(corner_mask) - 1;
  const std::array<Vec3, 3> corners = Corners(element);
  const Vec3 edge = NormalizeOr(corners[last] - corners[first], Vec3(0));
  const auto hides = [&](Vec3 other) {
    const Vec3 arm = Across(other - corners[first], edge);
    const float rise = dot(arm, normal);
    return rise > 0 && Square(rise) > Square(kHidingSlope) * LengthSquared(arm);
  };
  return !(indexed() ? indexed()->AnyCornerAround(element, first, last, hides)
                     : grid()->AnyCornerAround(element, first, last, hides));
}

template <typename Search>
void Mesh::WithTree(Search search) const {
  indexed() ? search(TreeSearches<QuantizedBvh>::Best(), indexed()->tree())
            : search(TreeSearches<HeightGrid>::Best(), *grid());
}

void Mesh::FindElements(const Bounds& bounds,
                        std::vector<uint32_t>& found) const {
  WithTree([&](const auto& searches, const auto& tree) {
    searches.in_bounds(tree, bounds, AppendTo(found));
  });
}

void Mesh::FindElements(const RoundedBounds& rounded,
                        std::vector<uint32_t>& found) const {
  WithTree([&](const auto& searches, const auto& tree) {
    searches.in_rounded(tree, rounded, AppendTo(found));
  });
}

void Mesh::FindElements(const SweptBounds& swept,
                        std::vector<uint32_t>& found) const {
  WithTree([&](const auto& searches, const auto& tree) {
    searches.in_path(tree, swept, AppendTo(found));
  });
}

void Mesh::FindElements(const Bounds& bounds, const OrientedBounds& box,
                        std::vector<uint32_t>& found) const {
  WithTree([&](const auto& searches, const auto& tree) {
    searches.in_both(tree, bounds, box, AppendTo(found));
  });
}

void Mesh::Cast(const SweptBounds& swept, const float& limit,
                VisitNear visit) const {
  WithTree([&](const auto& searches, const auto& tree) {
    searches.cast(tree, swept, limit, visit);
  });
}

void Mesh::FindNearest(const Bounds& bounds, const float& limit,
                       VisitNear visit) const {
  WithTree([&](const auto& searches, const auto& tree) {
    searches.nearest(tree, bounds, limit, visit);
  });
}

std::vector<uint32_t>& FoundElements::ListOfThread() {
  thread_local std::vector<uint32_t> list;
  return list;
}

FoundElements::~FoundElements() {
  constexpr size_t kMostToKeep = 16384;
  list_.resize(begin_);
  if (begin_ == 0 && list_.capacity() > kMostToKeep) list_.shrink_to_fit();
}

}  // namespace physd::internal
