// Queries, characters and bodies on meshes and height fields. Brute force tries
// each triangle in turn.
#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <vector>

#include "core/geometry/separation.h"
#include "core/geometry/shape_data.h"
#include "gtest/gtest.h"
#include "tests/core/random_levels.h"
#include "tests/core/simd_targets.h"

namespace physd {
namespace {

// Where a ray crosses a triangle, by the signs of three volumes.
std::optional<double> RayDistanceTo(const std::array<Vector3, 3>& triangle,
                                    const Vector3& origin,
                                    const Vector3& direction) {
  const auto& [a, b, c] = triangle;
  const auto side = [&](const Vector3& from, const Vector3& to) {
    return Dot(Cross(from - origin, to - origin), direction) > 0;
  };
  const Vector3 normal = Cross(b - a, c - a);
  const double distance = Dot(a - origin, normal) / Dot(direction, normal);
  if (side(a, b) != side(b, c) || side(b, c) != side(c, a) || distance < 0)
    return std::nullopt;
  return distance;
}

// A level that is turned, and far from the world's origin.
class PlacedLevel {
 public:
  PlacedLevel(const RandomLevel& level, RandomShapes& random)
      : level_(level), rotation_(random.Rotation()) {
    stage_.AddStatic(level.shape, {.at = kPosition, .rotation = rotation_});
  }

  // These take and give what is in the level's own frame.
  std::vector<QueryHit> Ray(const Vector3& from,
                            const Vector3& direction) const {
    return Must(stage_.world.Query(RayCast{kPosition + Turned(rotation_, from),
                                           Turned(rotation_, direction)}));
  }
  std::vector<QueryHit> Cast(const Shape& shape, const Vector3& from,
                             const Vector3& direction) const {
    return Must(stage_.world.Query(
        ShapeCast{shape,
                  {kPosition + Turned(rotation_, from), rotation_},
                  Turned(rotation_, direction),
                  6}));
  }
  double Nearest(const Vector3& point) const {
    return Must(stage_.world.Query(
                    ClosestPoint{kPosition + Turned(rotation_, point)}))
        .at(0)
        .distance;
  }

  // From each triangle in turn, by GJK.
  double GapOf(const Shape& shape, const Vector3& at) const {
    const internal::Convex probe = shape.data().convex.Transformed(
        {internal::Mat3(1), internal::ToFloat(at)});
    const internal::Mesh& mesh = *level_.shape.data().mesh;
    float least = internal::kHuge;
    for (uint32_t index = 0; index < mesh.size(); ++index) {
      internal::Convex triangle = {.kind = internal::ConvexKind::kTriangle};
      triangle.corners = mesh.CornersOfIndex(index);
      triangle.center =
          (triangle.corners[0] + triangle.corners[1] + triangle.corners[2]) / 3;
      least = std::min(least, FindSeparation(triangle, probe).distance);
    }
    return least;
  }

 private:
  static constexpr Vector3 kPosition = {3e4, -200, 1e5};

  const RandomLevel& level_;
  Quaternion rotation_;
  Stage stage_;
};

TEST(LevelQueries, RaysMeetTheFirstTriangle) {
  RandomShapes random(1, false);
  int hit_count = 0;
  for (const RandomLevel& level : RandomLevels(random)) {
    const PlacedLevel placed(level, random);
    for (int trial = 0; trial < 40; ++trial) {
      const Vector3 from = level.PointNear(random, 8);
      Vector3 direction = level.PointNear(random, 0.5) - from;
      direction = direction * (1 / Norm(direction));
      std::pair<double, uint32_t> first(INFINITY, 0);
      for (uint32_t i = 0; i < level.size(); ++i)
        first =
            std::min(first, {RayDistanceTo(level.Triangle(i), from, direction)
                                 .value_or(INFINITY),
                             i});
      const std::vector<QueryHit> hits = placed.Ray(from, direction);
      ASSERT_EQ(hits.size(), std::isfinite(first.first) ? 1 : 0);
      if (hits.empty()) continue;
      ++hit_count;
      EXPECT_NEAR(hits[0].distance, first.first, 2e-4);
      EXPECT_EQ(hits[0].triangle, first.second);
    }
  }
  EXPECT_GT(hit_count, 120);
}

TEST(LevelQueries, NoRaySlipsThroughAVertexOrASeam) {
  RandomShapes random(2, false);
  const RandomLevel level = RandomHills(random, 20, 20, {0.3, 0.2, 0.7});
  for (const Shape& shape : {level.shape, Must(Shape::Create(level.mesh))}) {
    Stage stage;
    stage.AddStatic(shape);
    for (size_t index = 0; index < level.size(); ++index) {
      const auto [a, b, c] = level.Triangle(index);
      for (const Vector3& target : {a, (a + b) * 0.5, (b + c) * 0.5}) {
        const auto hits =
            Must(stage.world.Query(RayCast{target + kAxisY * 50, {0, -1, 0}}));
        ASSERT_EQ(hits.size(), 1) << index;
        ASSERT_NEAR(hits[0].distance, 50, 1e-4);
      }
    }
  }
}

// A cast must end at a touch, and the way there must be free.
TEST(LevelQueries, CastsStopAtTheFirstTouch) {
  RandomShapes random(3, false);
  const std::vector<Geometry> probes = {
      Sphere{0.3}, Capsule{0.2, 0.5}, Capsule{0.02, 0.4}, Box{{0.3, 0.1, 0.2}}};
  int hit_count = 0;
  for (const RandomLevel& level : RandomLevels(random)) {
    const PlacedLevel placed(level, random);
    for (int trial = 0; trial < 16; ++trial) {
      const Shape probe = Must(Shape::Create(probes[trial % 4]));
      const Vector3 from = level.PointNear(random, 4);
      Vector3 direction = level.PointNear(random, 0.5) - from;
      direction = direction * (1 / Norm(direction));
      const std::vector<QueryHit> hits = placed.Cast(probe, from, direction);
      const double end = hits.empty() ? 6 : hits[0].distance;
      const auto gap = [&](double share) {
        return placed.GapOf(probe, from + direction * (share * end));
      };
      if (!hits.empty()) {
        ASSERT_LT(gap(1), 2e-4);
      }
      for (int step = 0; step <= 6 && end > 0; ++step)
        ASSERT_GT(gap(step / 6.0), -2e-4);
      hit_count += !hits.empty() && end > 0 ? 1 : 0;
    }
  }
  EXPECT_GT(hit_count, 40);
}

TEST(LevelQueries, NearestPointsAreOnTheNearestTriangle) {
  RandomShapes random(4, false);
  const Shape ball = Must(Shape::Create(Sphere{0.001}));
  for (const RandomLevel& level : RandomLevels(random)) {
    const PlacedLevel placed(level, random);
    for (int trial = 0; trial < 10; ++trial) {
      const Vector3 point = level.PointNear(random, 5);
      EXPECT_NEAR(placed.Nearest(point), placed.GapOf(ball, point) + 0.001,
                  1e-4);
    }
  }
}

// Walkers and falling bodies on hills of 25 cm cells.
class BusyHills {
 public:
  explicit BusyHills(bool as_mesh)
      : level_(RandomHills(random_, 81, 81, {0.25, 0.15, 0.25})) {
    stage.AddStatic(as_mesh ? stage.Make(level_.mesh) : level_.shape);
    for (int i = 0; i < 6; ++i) {
      walkers.push_back(stage.AddKinematic(
          Capsule{0.35, 0.55},
          {.at = {2, 1.2, 2.0 + 3 * i},
           .properties = {.character = CharacterSettings()}}));
      Must(stage.world.SetCharacterInput(walkers.back(),
                                         {.velocity = {3, 0, 0.1 * i}}));
      const std::array<Geometry, 3> forms = {kCube, Sphere{0.3},
                                             Capsule{0.2, 0.6}};
      bodies.push_back(stage.Add(
          forms[i % 3],
          {.at = {16, 2, 4.0 + 2 * i}, .rotation = random_.Rotation()}));
    }
  }

  const RandomLevel& level() const { return level_; }

  Stage stage;
  std::vector<BodyId> walkers;
  std::vector<BodyId> bodies;

 private:
  RandomShapes random_{5, false};
  RandomLevel level_;
};

TEST(Levels, WalkersKeepTheirSkinAndBodiesStayOnTop) {
  for (const bool as_mesh : {false, true}) {
    BusyHills hills(as_mesh);
    RandomShapes random(6, false);
    const PlacedLevel placed(hills.level(), random);
    hills.stage.Run(120);
    for (const BodyId walker : hills.walkers) {
      const Vector3 at = hills.stage.Position(walker);
      EXPECT_NEAR(at.x, 8, 0.1);
      EXPECT_NEAR(placed.GapOf(hills.stage.ColliderOf(walker).shape, at), 0.01,
                  0.0051);
      EXPECT_TRUE(Must(hills.stage.world.GetCharacterState(walker)).grounded);
    }
    for (const BodyId body : hills.bodies) {
      const auto hits = Must(
          hills.stage.world.Query(Overlap{hills.stage.ColliderOf(body).shape,
                                          hills.stage[body].pose,
                                          1,
                                          {.exclude_dynamic = true}}));
      EXPECT_TRUE(hits.empty() || hits[0].distance > -0.005);
      EXPECT_GT(hills.stage.Position(body).y, 0);
    }
  }
}

TEST(Levels, SimdTargetDoesNotMatter) {
  for (const bool as_mesh : {false, true}) {
    ExpectSameOnEveryTarget([&] {
      BusyHills hills(as_mesh);
      hills.stage.Run(50);
      const World& world = hills.stage.world;
      const Shape person = hills.stage.ColliderOf(hills.walkers[0]).shape;
      std::vector<uint64_t> bits = {world.StateHash()};
      for (int i = 0; i < 50; ++i) {
        const Vector3 way = {std::cos(i), -0.5, std::sin(i)};
        for (const auto& hits :
             {world.Query(RayCast{{10, 3, 10}, way}),
              world.Query(ShapeCast{person, {{10, 3, 10}}, way})}) {
          const QueryHit& hit = hits.value().at(0);
          for (const double value : {hit.distance, hit.normal.x, hit.point.z})
            bits.push_back(std::bit_cast<uint64_t>(value));
        }
      }
      return bits;
    });
  }
}

}  // namespace
}  // namespace physd
