#include "core/mechanics/vehicles/tread_cast.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/tolerances.h"
#include "core/geometry/mesh.h"

namespace physd::internal {
namespace {

// In the wheel's frame, where y is up and z is the axle. Doubles keep it exact
// on a triangle that is kilometres wide.
class TreadCast {
 public:
  TreadCast(const Tread& tread, float limit)
      : radius_(tread.radius), half_width_(tread.half_width), drop_(limit) {}

  // Returns whether the triangle is the first so far to be met. The wheel
  // cannot meet it before it meets its plane, which rules most out.
  bool Meet(const std::array<DVec3, 3>& corners) {
    const auto& [a, b, c] = corners;
    const DVec3 wound = cross(b - a, c - a);
    const DVec3 normal = dot(wound, a) < 0 ? wound : -wound;
    if (normal.y > 0) {
      const double scale =
          radius_ / std::sqrt(normal.x * normal.x + normal.y * normal.y);
      const DVec3 lowest(-normal.x * scale, -normal.y * scale,
                         normal.z > 0 ? -half_width_ : half_width_);
      const double drop = dot(normal, lowest - a) / normal.y;
      if (drop >= drop_) return false;
      const DVec3 point = lowest - DVec3(0, drop, 0);
      if (dot(cross(b - a, point - a), wound) >= 0 &&
          dot(cross(c - b, point - b), wound) >= 0 &&
          dot(cross(a - c, point - c), wound) >= 0)
        return Offer(drop, point, normal);
    }
    bool met = false;
    for (int i = 0; i < 3; ++i)
      met |= MeetEdge(corners[i], corners[(i + 1) % 3]);
    return met;
  }

  double drop() const { return drop_; }
  const DVec3& point() const { return point_; }
  // Of any length.
  const DVec3& normal() const { return normal_; }

 private:
  bool Offer(double drop, const DVec3& point, const DVec3& normal) {
    if (!(drop < drop_)) return false;
    drop_ = drop;
    point_ = point;
    normal_ = normal;
    return true;
  }

  // Between the rims the wheel is a circle, so the edge is cut to that slab and
  // seen along the axle.
  bool MeetEdge(const DVec3& from, const DVec3& to) {
    if (std::min(from.z, to.z) > half_width_ ||
        std::max(from.z, to.z) < -half_width_)
      return false;
    const DVec3 along = to - from;
    const auto cut = [&](const DVec3& end) {
      const double excess =
          end.z - std::clamp(end.z, -half_width_, half_width_);
      return excess == 0 ? end : end - along * (excess / along.z);
    };
    const DVec3 start = cut(from);
    const DVec3 end = cut(to);
    if (start.x != end.x) {
      const DVec3 normal =
          normalize(DVec3(-along.y, along.x, 0)) * (along.x > 0 ? 1.0 : -1.0);
      const double share = (-radius_ * normal.x - start.x) / (end.x - start.x);
      const DVec3 point = start + (end - start) * share;
      if (share >= 0 && share <= 1)
        return Offer(-radius_ * normal.y - point.y, point, normal);
    }
    const bool at_start =
        MeetEnd(start, start == from ? DVec3(0, 0, 1) : along);
    return MeetEnd(end, end == to ? DVec3(0, 0, 1) : along) || at_start;
  }

  // The normal is square to the circle and to `line`: the axle where the tread
  // meets a corner, and the edge where a rim meets that.
  bool MeetEnd(const DVec3& point, const DVec3& line) {
    if (std::abs(point.x) >= radius_) return false;
    const double height = std::sqrt(radius_ * radius_ - point.x * point.x);
    const DVec3 normal = cross(line, DVec3(height, point.x, 0));
    return Offer(-point.y - height, point, line.z > 0 ? normal : -normal);
  }

  double radius_;
  double half_width_;
  double drop_;
  DVec3 point_{0};
  DVec3 normal_{0};
};

}  // namespace

std::optional<ProbeHit> CastTread(const Tread& tread, float limit,
                                  const PlacedShape& ground) {
  const Mesh& mesh = *ground.shape->mesh;
  const Mat3 axes(cross(tread.up, tread.axle), tread.up, tread.axle);
  const Mat3 in_mesh = transpose(ground.rotation) * axes;
  const DVec3 center(-dot(DVec3(ground.rotation[0]), ground.position),
                     -dot(DVec3(ground.rotation[1]), ground.position),
                     -dot(DVec3(ground.rotation[2]), ground.position));
  const Bounds region =
      Bounds::Around(center, abs(in_mesh[0]) * tread.radius +
                                 abs(in_mesh[1]) * tread.radius +
                                 abs(in_mesh[2]) * tread.half_width +
                                 kRoundingShare * abs(Vec3(center)))
          .Swept(in_mesh[1] * -limit);
  const auto place = [&](Vec3 corner) {
    const DVec3 offset = DVec3(corner) - center;
    return DVec3(dot(DVec3(in_mesh[0]), offset), dot(DVec3(in_mesh[1]), offset),
                 dot(DVec3(in_mesh[2]), offset));
  };
  TreadCast cast(tread, limit);
  std::optional<uint32_t> met;
  FoundElements(mesh, region).ForEach([&](uint32_t element) {
    const auto [a, b, c] = mesh.Corners(element);
    if (cast.Meet({place(a), place(b), place(c)})) met = element;
  });
  if (!met) return std::nullopt;
  return ProbeHit{static_cast<float>(cast.drop()),
                  DVec3(axes * Vec3(cast.point())),
                  axes * Vec3(normalize(cast.normal())), mesh.IndexOf(*met)};
}

}  // namespace physd::internal
