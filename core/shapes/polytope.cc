#include "core/shapes/polytope.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/shapes/qhull_facets.h"

namespace physd::internal {
namespace {

// Rises with the angle of (x, y), through 4 in a whole turn.
float PseudoAngle(float x, float y) {
  const float slope = x / (std::abs(x) + std::abs(y));
  return y < 0 ? 3 + slope : 1 - slope;
}

}  // namespace

std::optional<Polytope> Polytope::FromPoints(std::span<const DVec3> points,
                                             bool planar) {
  const std::vector<Facet> facets = FindFacets(points, planar ? 2 : 3);
  if (facets.empty()) return std::nullopt;
  Polytope polytope;
  std::vector<uint32_t> vertex_of_point(points.size(), UINT32_MAX);
  for (const Facet& facet : facets) {
    std::vector<uint32_t> corners;
    for (const int point : facet.points) {
      if (vertex_of_point[point] == UINT32_MAX) {
        vertex_of_point[point] = polytope.vertices_.size();
        polytope.vertices_.emplace_back(points[point]);
      }
      corners.push_back(vertex_of_point[point]);
    }
    polytope.AddFace(facet.normal, std::move(corners));
  }
  polytope.BuildLookups();
  return polytope;
}

Polytope Polytope::FromBox(const Vec3& half_extents) {
  Polytope polytope;
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3 bits(corner & 1, corner >> 1 & 1, corner >> 2);
    polytope.vertices_.push_back((2.0F * bits - 1.0F) * half_extents);
  }
  for (uint32_t face = 0; face < 6; ++face) {
    std::vector<uint32_t> corners;
    for (uint32_t corner = 0; corner < 8; ++corner) {
      if ((corner >> (face / 2) & 1) == face % 2) corners.push_back(corner);
    }
    Vec3 normal(0);
    normal[static_cast<int>(face / 2)] = face % 2 == 1 ? 1 : -1;
    polytope.AddFace(normal, std::move(corners));
  }
  polytope.BuildLookups();
  return polytope;
}

void Polytope::AddFace(const Vec3& normal, std::vector<uint32_t> corners) {
  Vec3 center(0);
  for (const uint32_t corner : corners) center += vertices_[corner];
  center /= static_cast<float>(corners.size());
  const Vec3 right = Perpendicular(normal);
  const Vec3 up = cross(normal, right);
  std::ranges::stable_sort(corners, {}, [&](uint32_t corner) {
    const Vec3 arm = vertices_[corner] - center;
    return PseudoAngle(dot(arm, right), dot(arm, up));
  });
  faces_.push_back({normal, dot(normal, center),
                    static_cast<uint32_t>(corners_.size()),
                    static_cast<uint32_t>(corners.size())});
  corners_.insert(corners_.end(), corners.begin(), corners.end());
}

void Polytope::BuildLookups() {
  packed_.resize((vertices_.size() + 3) / 4);
  for (size_t i = 0; i < 4 * packed_.size(); ++i) {
    const Vec3& vertex = vertices_[i < vertices_.size() ? i : 0];
    packed_[i / 4].x[i % 4] = vertex.x;
    packed_[i / 4].y[i % 4] = vertex.y;
    packed_[i / 4].z[i % 4] = vertex.z;
  }
  faces_at_vertex_.resize(vertices_.size());
  for (uint32_t face = 0; face < faces_.size(); ++face) {
    for (const uint32_t corner : corners(faces_[face])) {
      faces_at_vertex_[corner].push_back(face);
    }
  }
}

int Polytope::SupportIndex(const Vec3& direction) const {
  Float4 best = {-kHuge, -kHuge, -kHuge, -kHuge};
  Int4 index = {0, 1, 2, 3};
  Int4 best_index = index;
  for (const FourVertices& four : packed_) {
    const Float4 reach =
        four.x * direction.x + four.y * direction.y + four.z * direction.z;
    best_index = reach > best ? index : best_index;
    best = reach > best ? reach : best;
    index += 4;
  }
  for (const Int4 other : {Int4{2, 3, 0, 1}, Int4{1, 0, 3, 2}}) {
    const Float4 rival = {best[other[0]], best[other[1]], 0, 0};
    const Int4 rival_index = {best_index[other[0]], best_index[other[1]], 0, 0};
    best_index = rival > best ? rival_index : best_index;
    best = rival > best ? rival : best;
  }
  // Padding repeats the first vertex.
  return best_index[0] < std::ssize(vertices_) ? best_index[0] : 0;
}

int Polytope::SupportingFace(const Vec3& direction) const {
  uint32_t best = 0;
  float best_alignment = -kHuge;
  for (const uint32_t face : faces_at_vertex_[SupportIndex(direction)]) {
    const float alignment = dot(faces_[face].normal, direction);
    best = alignment > best_alignment ? face : best;
    best_alignment = std::max(best_alignment, alignment);
  }
  return static_cast<int>(best);
}

}  // namespace physd::internal
