#include "core/geometry/mass.h"

#include <array>
#include <cmath>
#include <initializer_list>
#include <utility>

namespace physd::internal {
namespace {

// Of a segment, triangle or tetrahedron with the given mass.
MassMoments SimplexMoments(std::initializer_list<DVec3> corners, double mass) {
  DVec3 sum(0);
  DMat3 products(0);
  for (const DVec3& corner : corners) {
    sum += corner;
    products += outerProduct(corner, corner);
  }
  const auto count = static_cast<double>(corners.size());
  return {mass, sum * (mass / count),
          (products + outerProduct(sum, sum)) * (mass / (count * (count + 1)))};
}

MassMoments Tetrahedron(const DVec3& apex, const DVec3& a, const DVec3& b,
                        const DVec3& c) {
  return SimplexMoments({apex, a, b, c},
                        dot(a - apex, cross(b - apex, c - apex)) / 6);
}

MassMoments PolytopeMoments(const Polytope& polytope, bool planar) {
  const auto vertices = polytope.vertices();
  const DVec3 apex = vertices[0];
  MassMoments total;
  for (const Polytope::Face& face : polytope.faces()) {
    const auto corners = polytope.corners(face);
    const DVec3 a = vertices[corners[0]];
    if (planar) {
      const DVec3 b = vertices[corners[1]];
      total.Add(
          SimplexMoments({apex, a, b}, length(cross(a - apex, b - apex)) / 2));
    }
    for (size_t i = 2; i < corners.size(); ++i) {
      total.Add(
          Tetrahedron(apex, a, vertices[corners[i - 1]], vertices[corners[i]]));
    }
  }
  return total;
}

// Of a solid of revolution about y, from `low` to `high`. Three-point Gauss
// quadrature is exact, since the squared radius is at most quadratic.
template <typename SquaredRadius>
MassMoments Revolved(double low, double high, SquaredRadius squared_radius) {
  constexpr std::array<std::pair<double, double>, 3> kRule = {
      {{-0.7745966692414834, 5.0 / 18},
       {0, 8.0 / 18},
       {0.7745966692414834, 5.0 / 18}}};
  MassMoments total;
  for (const auto& [node, weight] : kRule) {
    const double y = (low + high + node * (high - low)) / 2;
    const double squared = squared_radius(y);
    MassMoments disc = {1, {0, y, 0}, DMat3(squared / 4)};
    disc.second[1][1] = y * y;
    total.Add(disc, weight * (high - low) * kPi * squared);
  }
  return total;
}

MassMoments Frustum(double low, double low_radius, double high,
                    double high_radius) {
  if (high <= low) return {};
  return Revolved(low, high, [&](double y) {
    const double radius =
        low_radius + (high_radius - low_radius) * (y - low) / (high - low);
    return radius * radius;
  });
}

MassMoments TwoSphereHull(double top, double half_height, double bottom) {
  const auto slice = [](double center, double radius, double low, double high) {
    return Revolved(low, high, [=](double y) {
      return radius * radius - (y - center) * (y - center);
    });
  };
  const double sine = half_height > 0 ? (bottom - top) / (2 * half_height) : 0;
  const double cosine = std::sqrt(std::max(0.0, 1 - sine * sine));
  const double low = sine * bottom - half_height;
  const double high = sine * top + half_height;
  MassMoments total = Frustum(low, cosine * bottom, high, cosine * top);
  total.Add(slice(-half_height, bottom, -half_height - bottom, low));
  total.Add(slice(half_height, top, high, half_height + top));
  return total;
}

// A sheet through at most 17 x 17 of the samples, so that an edit of a large
// field need not visit them all.
MassMoments GridMoments(const HeightGrid& grid, double thickness) {
  constexpr uint64_t kMostCells = 16;
  const uint64_t columns = grid.layout().columns - 1;
  const uint64_t rows = grid.layout().rows - 1;
  const uint64_t across = std::min(columns, kMostCells);
  const uint64_t down = std::min(rows, kMostCells);
  const auto at = [&](uint64_t x, uint64_t z) {
    return DVec3(grid.Vertex(x * columns / across, z * rows / down));
  };
  MassMoments total;
  for (uint64_t i = 0; i < 2 * across * down; ++i) {
    const uint64_t x = i / 2 % across;
    const uint64_t z = i / 2 / across;
    const DVec3 a = at(x + i % 2, z + i % 2);
    const DVec3 b = at(x, z + 1);
    const DVec3 c = at(x + 1, z);
    total.Add(SimplexMoments({a, b, c}, length(cross(b - a, c - a)) / 2),
              thickness);
  }
  return total;
}

// A rectangle between two half discs.
MassMoments Stadium(double radius, double half_height) {
  const double disc = kPi * radius * radius;
  const double rectangle = 4 * radius * half_height;
  MassMoments total = {.mass = disc + rectangle};
  total.second[0][0] = (disc / 4 + rectangle / 3) * radius * radius;
  total.second[1][1] =
      (disc + rectangle / 3) * half_height * half_height +
      disc * radius * (radius / 4 + 8 * half_height / (3 * kPi));
  return total;
}

}  // namespace

void MassMoments::Add(const MassMoments& other, double weight) {
  mass += weight * other.mass;
  first += weight * other.first;
  second += weight * other.second;
}

MassMoments MassMoments::Transformed(const DMat3& rotation,
                                     const DVec3& position) const {
  const DVec3 turned = rotation * first;
  return {mass, turned + mass * position,
          rotation * second * transpose(rotation) +
              outerProduct(turned, position) + outerProduct(position, turned) +
              mass * outerProduct(position, position)};
}

DMat3 MassMoments::InertiaAbout(const DVec3& point) const {
  const DMat3 spread = Transformed(DMat3(1), -point).second;
  return DMat3(spread[0][0] + spread[1][1] + spread[2][2]) - spread;
}

MassMoments MomentsOf(const Convex& convex) {
  const DVec3 size = convex.size;
  const double radius = convex.radius;
  if (convex.polytope != nullptr) {
    return PolytopeMoments(*convex.polytope, convex.planar);
  }
  if (convex.planar) return Stadium(radius, size.y);
  if (convex.kind == ConvexKind::kCylinder) {
    return Frustum(-size.y, size.z, size.y, size.x);
  }
  return TwoSphereHull(size.x + radius, size.y, size.z + radius);
}

MassMoments MomentsOf(const Mesh& mesh, bool planar) {
  const DVec3 apex = mesh.bounds().center();
  const double thickness = MaxComponent(mesh.bounds().half_extents()) / 50;
  if (mesh.grid()) return GridMoments(*mesh.grid(), thickness);
  MassMoments total;
  for (uint32_t index = 0; index < mesh.size(); ++index) {
    const std::array<Vec3, 3> corners = mesh.CornersOfIndex(index);
    const DVec3 a = corners[0];
    const DVec3 b = corners[1];
    const DVec3 c = corners[2];
    if (mesh.winding() == 0) {
      total.Add(
          planar ? SimplexMoments({a, b}, distance(a, b))
                 : SimplexMoments({a, b, c}, length(cross(b - a, c - a)) / 2),
          thickness);
    } else {
      total.Add(
          planar ? SimplexMoments({apex, a, b}, cross(a - apex, b - apex).z / 2)
                 : Tetrahedron(apex, a, b, c),
          mesh.winding());
    }
  }
  return total;
}

}  // namespace physd::internal
