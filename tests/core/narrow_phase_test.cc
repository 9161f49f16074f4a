// The narrow phase's short cuts against GJK and brute force: closed forms, the
// bulk kernel for meshes, and near pairs.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "core/collision/collide.h"
#include "core/geometry/separation.h"
#include "core/state/manifold_list.h"
#include "gtest/gtest.h"
#include "tests/core/random_shapes.h"
#include "tests/core/stage.h"

namespace physd {
namespace {

// A ball, a capsule, a box or a rock, of about this radius.
Geometry StoutShape(RandomShapes& random, double size) {
  const auto length = [&] { return size * random.Between(0.5, 1); };
  ConvexHull rock;
  for (int i = 0; i < 16; ++i) rock.points.push_back(random.Direction() * size);
  const std::array<Geometry, 4> kinds = {
      Sphere{length()}, Capsule{0.6 * length(), length()},
      Box{{length(), length(), length()}}, rock};
  return kinds[random.Below(4)];
}

internal::PlacedShape PlacedAt(const Shape& shape, const Pose& pose) {
  const auto [x, y, z, w] = pose.rotation;
  return {&shape.data(), mat3_cast(internal::Quat(internal::DQuat(w, x, y, z))),
          internal::ToDouble(pose.position)};
}

// By GJK with every piece of a that is within a metre.
float TrueGap(const internal::PlacedShape& a, const internal::PlacedShape& b) {
  float least = 1;
  a.ForEachPiece(b.GetBounds().Grown(1), [&](const internal::Piece& piece) {
    least = std::min(least,
                     FindSeparation(piece.convex, b.Whole().convex).distance);
  });
  return least;
}

// Moves b along `way` until it is just apart from a, or just in it, and expects
// the deepest point of the patches to have the true gap.
void ExpectTrueGap(const internal::PlacedShape& a, internal::PlacedShape b,
                   const Vector3& way, float wanted, float tolerance) {
  for (int i = 0; i < 30; ++i)
    b.position += internal::ToDouble(way * (TrueGap(a, b) - wanted));
  const float gap = TrueGap(a, b);
  if (std::abs(gap) > 0.01F) return;
  internal::Collision collision;
  Collide({.a = a, .b = b}, collision);
  float least = 1;
  for (const internal::Patch& patch : collision.patches)
    least = std::min(least, patch.LeastSeparation());
  EXPECT_NEAR(least, gap, tolerance);
}

TEST(NarrowPhase, ConvexPatchesHaveTheGapThatGjkFinds) {
  for (int seed = 0; seed < 1200; ++seed) {
    SCOPED_TRACE(seed);
    const bool planar = seed % 2 == 0;
    RandomShapes random(seed, planar);
    const Shape a = Must(Shape::Create(
        StoutShape(random, seed % 3 == 0 ? 4 : 0.5), {.planar = planar}));
    const Shape b =
        Must(Shape::Create(StoutShape(random, 0.4), {.planar = planar}));
    const Vector3 way = random.Direction();
    ExpectTrueGap(PlacedAt(a, {{}, random.Rotation()}),
                  PlacedAt(b, {way * -8, random.Rotation()}), way,
                  random.Between(-0.003, 0.008), 5e-4F);
  }
}

TEST(NarrowPhase, PatchesOnAMeshHaveTheGapOfTheNearestTriangle) {
  for (const double height : {0.0, 0.01, 0.06}) {
    const Shape ground =
        Must(Shape::Create(GridMesh(16, 0.4, [&](double x, double z) {
          return height * std::sin(3 * x) * std::cos(2 * z);
        })));
    for (int seed = 0; seed < 100; ++seed) {
      SCOPED_TRACE(seed);
      RandomShapes random(seed, false);
      const Shape b =
          Must(Shape::Create(StoutShape(random, random.Spread(0.15, 0.8))));
      const Vector3 at = {random.Between(-1, 1), 2, random.Between(-1, 1)};
      ExpectTrueGap(PlacedAt(ground, {}), PlacedAt(b, {at, random.Rotation()}),
                    kAxisY * -1, random.Between(-0.003, 0.008), 5e-4F);
    }
  }
}

TEST(NarrowPhase, ABoxThatSkimsAGentleCrestIsNotDeflected) {
  for (int seed = 0; seed < 60; ++seed) {
    RandomShapes random(seed, false);
    Stage stage({.gravity = {}});
    const double slope = random.Spread(0.005, 0.1);
    stage.AddStatic(GridMesh(
        8, 2, [&](double x, double /*z*/) { return -slope * std::abs(x); }));
    const Vector3 velocity = kAxisX * random.Spread(3, 60);
    const BodyId box = stage.Add(
        kCube, {.at = {random.Between(-3, -2), 0.501, random.Between(-2, 2)},
                .rotation = Turn(kAxisY, random.Between(0, 2)),
                .velocity = velocity});
    stage.RunUntil([&] { return stage.Position(box).x > 2; });
    EXPECT_LT(Norm(stage.Velocity(box) - velocity), 1e-4) << seed;
  }
}

TEST(NarrowPhase, TumblingShapesSinkLittleIntoHills) {
  Stage stage;
  const Shape ground = stage.Make(GridMesh(60, 0.8, [](double x, double z) {
    return 0.3 * std::sin(x / 1.7) * std::cos(z / 1.7) + 0.01 * (x * x + z * z);
  }));
  stage.AddStatic(ground);
  RandomShapes random(1, false);
  std::vector<std::pair<BodyId, Shape>> rocks;
  for (int i = 0; i < 16; ++i) {
    const Shape shape = stage.Make(StoutShape(random, 0.4));
    rocks.emplace_back(stage.Add(shape, {.at = {2.0 * i - 16, 5, -10},
                                         .velocity = kAxisZ * 8,
                                         .spin = random.Direction() * 10}),
                       shape);
  }
  double deepest = 0;
  stage.Run(150, [&] {
    for (const auto& [body, shape] : rocks)
      deepest = std::max<double>(
          deepest,
          -TrueGap(PlacedAt(ground, {}), PlacedAt(shape, stage[body].pose)));
  });
  EXPECT_LT(deepest, 0.03);
}

// A near pair that was passed over for too long would overlap with no touch.
TEST(NarrowPhase, EveryPairThatOverlapsIsTouching) {
  for (const bool planar : {false, true}) {
    Stage stage({.gravity = {}, .planar = planar});
    RandomShapes random(2, planar);
    std::vector<std::pair<BodyId, Shape>> bodies;
    for (int i = 0; i < 30; ++i) {
      const Shape shape = stage.Make(StoutShape(random, 0.4));
      const int row = i / 6;
      const Vector3 at = {1.5 * (i % 6) - 4, 1.5 * row - 3, 0};
      bodies.emplace_back(
          stage.Add(shape, {.at = at,
                            .velocity = at * -0.5,
                            .spin = random.Axis() * random.Between(0, 6)}),
          shape);
    }
    std::set<std::pair<BodyId, BodyId>> touching;
    int overlaps = 0;
    for (int tick = 0; tick < 150; ++tick) {
      std::vector<std::pair<BodyId, BodyId>> overlapping;
      for (const auto& [a, shape_a] : bodies) {
        for (const auto& [b, shape_b] : bodies) {
          if (a < b && Norm(stage.Position(a) - stage.Position(b)) < 1.4 &&
              TrueGap(PlacedAt(shape_a, stage[a].pose),
                      PlacedAt(shape_b, stage[b].pose)) < -1e-4)
            overlapping.emplace_back(a, b);
        }
      }
      stage.events.clear();
      stage.Run(1);
      for (const auto& start : stage.Seen<CollisionStarted>())
        touching.emplace(start.pair.body_a, start.pair.body_b);
      for (const auto& pair : overlapping)
        EXPECT_TRUE(touching.contains(pair)) << tick;
      for (const auto& end : stage.Seen<CollisionEnded>())
        touching.erase({end.pair.body_a, end.pair.body_b});
      overlaps += static_cast<int>(overlapping.size());
    }
    EXPECT_GT(overlaps, 10);
  }
}

TEST(NarrowPhase, AListOfManifoldsActsAsAVector) {
  RandomShapes random(3, false);
  internal::ManifoldList list;
  std::vector<uint32_t> expected;
  for (uint32_t turn = 1; turn < 500; ++turn) {
    expected.resize(random.Below(5));
    list.resize(expected.size());
    list.emplace_back().contact = expected.emplace_back(turn);
    internal::ManifoldList copy = list;
    if (turn % 3 == 0) list = std::move(copy);
    ASSERT_TRUE(
        std::ranges::equal(list, expected, {}, &internal::Manifold::contact));
  }
}

}  // namespace
}  // namespace physd
