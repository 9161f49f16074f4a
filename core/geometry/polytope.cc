#include "core/geometry/polytope.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/sort.h"
#include "core/geometry/qhull_facets.h"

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
  if (planar) polytope.PackRing();
  polytope.BuildLookups();
  return polytope;
}

Polytope Polytope::FromBox(Vec3 half_extents) {
  Polytope polytope;
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3 bits(corner & 1, corner >> 1 & 1, corner >> 2);
    polytope.vertices_.push_back((2.0F * bits - Vec3(1)) * half_extents);
  }
  for (uint32_t face = 0; face < 6; ++face) {
    std::vector<uint32_t> corners;
    for (uint32_t corner = 0; corner < 8; ++corner) {
      if ((corner >> (face / 2) & 1) == face % 2) corners.push_back(corner);
    }
    const Vec3 normal =
        UnitAlong(static_cast<int>(face / 2)) * (face % 2 == 1 ? 1 : -1);
    polytope.AddFace(normal, std::move(corners));
  }
  polytope.BuildLookups();
  return polytope;
}

void Polytope::AddFace(Vec3 normal, std::vector<uint32_t> corners) {
  Vec3 center(0);
  for (const uint32_t corner : corners) center += vertices_[corner];
  center = center / static_cast<float>(corners.size());
  const Vec3 right = Perpendicular(normal);
  const Vec3 up = cross(normal, right);
  Sort(corners, {}, [&](uint32_t corner) {
    const Vec3 arm = vertices_[corner] - center;
    return std::pair(PseudoAngle(dot(arm, right), dot(arm, up)), corner);
  });
  faces_.push_back({normal, dot(normal, center),
                    static_cast<uint32_t>(corners_.size()),
                    static_cast<uint32_t>(corners.size())});
  corners_.insert(corners_.end(), corners.begin(), corners.end());
}

void Polytope::PackPlanes() {
  const size_t count = std::min(faces_.size(), kMostSampled);
  planes_.resize((count + 3) / 4);
  for (size_t i = 0; i < 4 * planes_.size(); ++i) {
    const size_t index = i < count ? i * faces_.size() / count : 0;
    FourPlanes& four = planes_[i / 4];
    four.normal.x[i % 4] = faces_[index].normal.x();
    four.normal.y[i % 4] = faces_[index].normal.y();
    four.normal.z[i % 4] = faces_[index].normal.z();
    four.offset[i % 4] = faces_[index].offset;
    four.face[i % 4] = static_cast<int>(index);
  }
}

uint32_t Polytope::SeparatingFace(const std::array<Vec3, 3>& points) const {
  Float4 best = Vec3(-kHuge).lanes;
  Int4 faces = {};
  for (const FourPlanes& four : planes_) {
    const auto height = [&](Vec3 point) {
      return Vec3(four.normal.Dot(point));
    };
    const Float4 gap =
        min(min(height(points[0]), height(points[1])), height(points[2]))
            .lanes -
        four.offset;
    faces = gap > best ? four.face : faces;
    best = gap > best ? gap : best;
  }
  const int lane = LargestAxis(Vec3(best));
  return faces[best[3] > best[lane] ? 3 : lane];
}

void Polytope::BuildLookups() {
  PackPlanes();
  stride_ = (vertices_.size() + kMostSampled - 1) / kMostSampled;
  const size_t sampled = (vertices_.size() + stride_ - 1) / stride_;
  packed_.resize((sampled + 3) / 4);
  for (size_t i = 0; i < 4 * packed_.size(); ++i) {
    const Vec3 vertex = vertices_[i < sampled ? i * stride_ : 0];
    packed_[i / 4].x[i % 4] = vertex.x();
    packed_[i / 4].y[i % 4] = vertex.y();
    packed_[i / 4].z[i % 4] = vertex.z();
  }
  ListFacesAtVertices();
  if (stride_ == 1 && faces_[0].corner_count > 2) ListEdges();
}

// Each is in two faces, which run along it in opposite directions.
void Polytope::ListEdges() {
  for (const Face& face : faces_) {
    uint32_t from = corners(face).back();
    for (const uint32_t to : corners(face)) {
      edges_.push_back({static_cast<uint8_t>(std::min(from, to)),
                        static_cast<uint8_t>(std::max(from, to))});
      from = to;
    }
  }
  Sort(edges_);
  edges_.erase(std::ranges::unique(edges_).begin(), edges_.end());
}

float Polytope::ReachAbout(Vec3 point, Vec3 axis) const {
  if (stride_ > 1) return kHuge;
  const Vec3x4 center = Vec3x4::From(point, point, point, point);
  Float4 most = {};
  for (const Vec3x4& four : packed_) {
    const Vec3x4 across = (four - center).Cross(axis);
    most = Max4(most, across.Dot(across));
  }
  return std::sqrt(MaxOfLanes(most)[0]);
}

void Polytope::ListFacesAtVertices() {
  first_at_vertex_.assign(vertices_.size() + 1, 0);
  for (const uint32_t corner : corners_) ++first_at_vertex_[corner];
  std::partial_sum(first_at_vertex_.begin(), first_at_vertex_.end(),
                   first_at_vertex_.begin());
  faces_at_vertex_.resize(corners_.size());
  for (uint32_t face = faces_.size(); face-- > 0;) {
    for (const uint32_t corner : corners(faces_[face]))
      faces_at_vertex_[--first_at_vertex_[corner]] = {faces_[face].normal,
                                                      face};
  }
}

void Polytope::PackRing() {
  std::vector<Face> edges = faces_;
  Sort(edges, {}, [](const Face& edge) {
    return std::pair(PseudoAngle(edge.normal.x(), edge.normal.y()),
                     edge.first_corner);
  });
  ring_.resize((edges.size() + 3) / 4);
  for (size_t i = 0; i < 4 * ring_.size(); ++i) {
    const Face& edge = edges[i < edges.size() ? i : 0];
    const Vec3 first = vertices_[corners(edge).front()];
    const Vec3 last = vertices_[corners(edge).back()];
    const Vec3 start = cross(edge.normal, last - first).z() > 0 ? first : last;
    ring_[i / 4].x[i % 4] = start.x();
    ring_[i / 4].y[i % 4] = start.y();
    ring_[i / 4].normal_x[i % 4] = edge.normal.x();
    ring_[i / 4].normal_y[i % 4] = edge.normal.y();
  }
}

// On a convex surface, a vertex that no neighbour beats is the best.
uint32_t Polytope::Climb(uint32_t start, Vec3 direction) const {
  uint32_t best = start;
  float reach = dot(vertices_[best], direction);
  do {
    start = best;
    for (const FaceAtVertex& at : FacesAt(start)) {
      for (const uint32_t corner : corners(faces_[at.face])) {
        const float rival = dot(vertices_[corner], direction);
        best = rival > reach ? corner : best;
        reach = std::max(reach, rival);
      }
    }
  } while (best != start);
  return best;
}

Bounds Polytope::GetBounds(const Transform& frame) const {
  Bounds bounds;
  const Mat3 rows = transpose(frame.rotation);
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = RangeAlong(rows[axis]);
    bounds = {bounds.low.With(axis, low), bounds.high.With(axis, high)};
  }
  return bounds.Shifted(frame.position);
}

int Polytope::SupportingFace(Vec3 direction) const {
  uint32_t best = 0;
  float best_alignment = -kHuge;
  for (const auto& [normal, face] : FacesAt(SupportIndex(direction))) {
    const float alignment = dot(normal, direction);
    best = alignment > best_alignment ? face : best;
    best_alignment = std::max(best_alignment, alignment);
  }
  return static_cast<int>(best);
}

}  // namespace physd::internal
