#include <algorithm>
#include <cmath>
#include <random>

#include "gtest/gtest.h"
#include "tests/core/stage.h"

namespace physd {
namespace {

TEST(Queries, RaysAndNearestPointsAgreeWithBruteForce) {
  std::mt19937 random(3);
  std::uniform_real_distribution<double> any(-10, 10);
  const auto any_point = [&] {
    return Vector3{any(random), any(random), any(random)};
  };
  Stage stage;
  std::vector<Vector3> centers;
  for (int i = 0; i < 300; ++i) {
    const BodyId body = stage.Add(
        Sphere{0.5}, {.at = any_point(),
                      .properties = {.type = static_cast<BodyType>(i % 3)}});
    centers.push_back(any_point());
    Must(stage.world.Teleport(body, {centers.back()}));
  }
  for (int i = 0; i < 200; ++i) {
    const Vector3 origin = any_point() + Vector3{25, 0, 0};
    Vector3 direction = any_point() - origin;
    direction = direction * (1 / Norm(direction));
    double first = INFINITY;
    double nearest = INFINITY;
    for (const Vector3& center : centers) {
      const double miss = Norm(Cross(center - origin, direction));
      if (miss < 0.5)
        first = std::min(first, Dot(center - origin, direction) -
                                    std::sqrt(0.25 - miss * miss));
      nearest = std::min(nearest, Norm(center - origin) - 0.5);
    }
    const auto hits = Must(stage.world.Query(RayCast{origin, direction}));
    ASSERT_EQ(hits.size(), std::isfinite(first) ? 1 : 0);
    if (!hits.empty()) {
      EXPECT_NEAR(hits[0].distance, first, 2e-3);
    }
    EXPECT_NEAR(Must(stage.world.Query(ClosestPoint{origin})).at(0).distance,
                nearest, 1e-4);
  }
}

TEST(Queries, RayMeetsTheTopOfEveryShape) {
  for (const Geometry& shape : std::vector<Geometry>{
           Sphere{1}, Box{{2, 1, 2}}, Capsule{0.4, 0.6},
           TaperedCapsule{0.3, 0.5, 0.7}, Cylinder{1, 2, 1},
           ConvexHull{BoxMesh({1, 1, 1}).vertices}, BoxMesh({1, 1, 1})}) {
    Stage stage;
    stage.AddStatic(shape, {.at = {1e6, 0, 0}});
    const auto hits = Must(stage.world.Query(RayCast{{1e6, 9, 0}, {0, -2, 0}}));
    ASSERT_EQ(hits.size(), 1) << shape.index();
    EXPECT_NEAR(hits[0].distance, 8, 1e-3) << shape.index();
    EXPECT_LT(Norm(hits[0].normal - kAxisY), 1e-3) << shape.index();
    EXPECT_TRUE(
        Must(stage.world.Query(RayCast{{1e6, 9, 0}, {0, -1, 0}, 7.9})).empty());
  }
}

TEST(Queries, HitNamesTheColliderAndTheTriangle) {
  Stage stage;
  const BodyId ground = stage.AddStatic(GridMesh(4, 1));
  const QueryHit hit =
      Must(stage.world.Query(RayCast{{-0.1, 1, -0.1}, {0, -1, 0}})).at(0);
  EXPECT_EQ(hit.body, ground);
  EXPECT_EQ(hit.collider, stage.ColliderOf(ground).id);
  EXPECT_EQ(hit.triangle, 11);
}

TEST(Queries, ShapeCastStopsAtFirstTouch) {
  for (const Geometry& ground :
       {Geometry(Plane()), Geometry(GridMesh(20, 1))}) {
    Stage stage;
    stage.AddStatic(ground);
    const QueryHit hit = Must(stage.world.Query(ShapeCast{
                                  stage.Make(kCube),
                                  {{0, 4, 0}, Turn(kAxisZ, kHalfTurn / 4)},
                                  {3, -4, 0}}))
                             .at(0);
    EXPECT_NEAR(hit.distance, (4 - std::sqrt(0.5)) * 1.25, 2e-3);
    EXPECT_NEAR(hit.point.y, 0, 2e-3);
    EXPECT_LT(Norm(hit.normal - kAxisY), 1e-3);
  }
}

TEST(Queries, OverlapsObeyTheFilterAndSeeEditsAtOnce) {
  Stage stage;
  const BodyId fixed = stage.AddStatic(
      kCube, {.at = {1, 0, 0}, .collider = {{.filter = {.layers = 4}}}});
  const BodyId loose = stage.Add(kCube, {.at = {-1.2, 0, 0}});
  const BodyId sensor =
      stage.AddStatic(kCube, {.collider = {{.sensor = true}}});
  const auto found = [&](const QueryFilter& filter) {
    std::vector<BodyId> bodies;
    for (const QueryHit& hit : Must(stage.world.Query(
             Overlap{.shape = stage.Make(Sphere{1}), .filter = filter})))
      bodies.push_back(hit.body);
    return bodies;
  };
  EXPECT_EQ(found({}), (std::vector{fixed, loose}));
  EXPECT_EQ(found({.mask = 4}), std::vector{fixed});
  EXPECT_EQ(found({.exclude_static = true}), std::vector{loose});
  EXPECT_EQ(found({.include_sensors = true, .excluded_bodies = {fixed}}),
            (std::vector{sensor, loose}));
  Must(stage.world.Teleport(fixed, {{1.6, 0, 0}}));
  EXPECT_EQ(found({}), std::vector{loose});
}

}  // namespace
}  // namespace physd
