// The searches of trees, meshes and height fields against brute force.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "core/geometry/bvh.h"
#include "core/geometry/shape_data.h"
#include "gtest/gtest.h"
#include "tests/core/random_levels.h"
#include "tests/core/simd_targets.h"

namespace physd {
namespace {

using internal::Bounds;
using internal::Bvh;
using internal::Mesh;
using internal::SweptBounds;
using internal::Vec3;

Bounds BoundsOfCorners(const std::array<Vec3, 3>& corners) {
  Bounds bounds;
  for (const Vec3 corner : corners) bounds.Add(corner);
  return bounds;
}

// From a point to most of the level, and now and then flat on an axis.
Bounds RandomRegion(RandomShapes& random, const Vector3& center) {
  const Vec3 half = abs(internal::ToFloat(random.Direction()));
  return Bounds::Around(internal::ToFloat(center),
                        half.With(random.Below(9), 0) *
                            static_cast<float>(random.Spread(0.01, 20)));
}

Vec3 RandomTravel(RandomShapes& random) {
  const Vec3 direction = internal::ToFloat(random.Direction());
  return direction.With(random.Below(6), 0) *
         static_cast<float>(random.Spread(0.01, 30));
}

// meets(corners, slack) says whether a triangle lies in the region, if that is
// grown by `slack`. A search must find each that does, once, and none that is
// farther away than a tree's rounding explains.
template <typename Meets, typename... Region>
void ExpectFound(const Mesh& mesh, Meets meets, const Region&... region) {
  std::vector<int> times(mesh.size());
  internal::FoundElements(mesh, region...).ForEach([&](uint32_t element) {
    ++times.at(mesh.IndexOf(element));
    ASSERT_EQ(mesh.Corners(element),
              mesh.CornersOfIndex(mesh.IndexOf(element)));
  });
  for (uint32_t index = 0; index < mesh.size(); ++index) {
    const std::array<Vec3, 3> corners = mesh.CornersOfIndex(index);
    ASSERT_EQ(times[index] > 0 ? 1 : 0, times[index]);
    ASSERT_TRUE(times[index] > 0 ? meets(corners, 0.15F)
                                 : !meets(corners, -1e-5F))
        << index;
  }
}

void ExpectEachSearchIsRight(const Mesh& mesh, const Bounds& region,
                             Vec3 travel) {
  const auto in_box = [&](const auto& corners, float slack) {
    return region.Overlaps(BoundsOfCorners(corners).Grown(slack));
  };
  const auto in_reach = [&](const auto& corners, float slack) {
    return BoundsOfCorners(corners)
               .Grown(region.half_extents())
               .DistanceTo(region.center()) < 0.7F + slack;
  };
  const SweptBounds swept = {region, travel};
  const auto in_path = [&](const auto& corners, float slack) {
    const Bounds grown = BoundsOfCorners(corners).Grown(slack);
    return !grown.empty() && swept.EntryInto(grown) <= 1;
  };
  ExpectFound(mesh, in_box, region);
  ExpectFound(mesh, in_reach, internal::RoundedBounds{region, 0.7F});
  ExpectFound(mesh, in_path, swept);
}

TEST(MeshSearches, FindWhatIsInABoxOrAlongAPath) {
  RandomShapes random(1, false);
  for (const RandomLevel& level : RandomLevels(random)) {
    for (int trial = 0; trial < 16 && !HasFailure(); ++trial) {
      const Bounds region = RandomRegion(random, level.PointNear(random, 2));
      ExpectEachSearchIsRight(*level.shape.data().mesh, region,
                              RandomTravel(random));
    }
  }
}

TEST(MeshSearches, FindEveryCornerInATurnedBox) {
  RandomShapes random(2, false);
  for (const RandomLevel& level : RandomLevels(random)) {
    const Mesh& mesh = *level.shape.data().mesh;
    for (int trial = 0; trial < 10; ++trial) {
      const internal::Mat3 axes =
          mat3_cast(internal::ToFloat(random.Rotation()));
      const Vec3 center = internal::ToFloat(level.PointNear(random, 0.3));
      const internal::OrientedBounds box = {
          axes, Bounds::Around(center * axes, {3, 0.4F, 0.4F})};
      const auto meets = [&](const auto& corners, float slack) {
        if (slack > 0)
          return BoundsOfCorners(corners)
              .Grown(slack)
              .Transformed(transpose(axes), Vec3(0))
              .Overlaps(box.bounds);
        return std::ranges::any_of(corners, [&](Vec3 corner) {
          return box.bounds.Grown(slack).DistanceTo(corner * axes) == 0;
        });
      };
      ExpectFound(mesh, meets, Bounds::Around(center, Vec3(4)), box);
    }
  }
}

// So many nodes overflow the queue of a search.
TEST(MeshSearches, ListALargeMeshWholeAndAlikeOnEveryTarget) {
  RandomShapes random(3, false);
  const RandomLevel hills = RandomHills(random, 150, 120, {1, 1, 1});
  for (const Shape& shape : {hills.shape, Must(Shape::Create(hills.mesh))}) {
    const Mesh& mesh = *shape.data().mesh;
    const auto list = [&] {
      std::vector<uint32_t> found;
      mesh.FindElements(mesh.bounds(), found);
      for (uint32_t& element : found) element = mesh.IndexOf(element);
      return found;
    };
    ExpectSameOnEveryTarget(list);
    std::vector<uint32_t> found = list();
    std::ranges::sort(found);
    std::vector<uint32_t> all(hills.size());
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(found, all);
  }
}

std::vector<uint32_t> ElementsByIndex(const Mesh& mesh) {
  std::vector<uint32_t> elements(mesh.size());
  internal::FoundElements(mesh, mesh.bounds()).ForEach([&](uint32_t element) {
    elements[mesh.IndexOf(element)] = element;
  });
  return elements;
}

// A field may take its surface for a little less flat than the mesh does.
void ExpectLikeFlatness(internal::Flatness of_field,
                        internal::Flatness of_mesh) {
  EXPECT_EQ(of_field.radius == 0, of_mesh.radius == 0);
  if (of_mesh.radius == 0) return;
  EXPECT_GE(of_field.slope, 0.99 * of_mesh.slope - 1e-4);
  EXPECT_LE(of_field.slope, 1.07 * of_mesh.slope + 1e-4);
  EXPECT_LE(of_field.radius, 1.01 * of_mesh.radius);
  EXPECT_GE(of_field.radius, 0.25 * of_mesh.radius);
}

TEST(HeightFields, HaveTheCornersFlatnessAndEdgesOfTheirMesh) {
  RandomShapes random(4, false);
  const RandomLevel level = RandomHills(random, 19, 22, {0.5, 0.5, -0.25});
  const Shape twin = Must(Shape::Create(level.mesh));
  const Mesh& field = *level.shape.data().mesh;
  const Mesh& mesh = *twin.data().mesh;
  const std::vector<uint32_t> in_field = ElementsByIndex(field);
  const std::vector<uint32_t> in_mesh = ElementsByIndex(mesh);
  int exposed = 0;
  for (uint32_t i = 0; i < level.size() && !HasFailure(); ++i) {
    EXPECT_EQ(field.Corners(in_field[i]), mesh.Corners(in_mesh[i]));
    ExpectLikeFlatness(field.FlatnessAt(in_field[i]),
                       mesh.FlatnessAt(in_mesh[i]));
    for (uint32_t corners = 1; corners < 7; ++corners) {
      const Vec3 normal =
          normalize(internal::ToFloat(kAxisY + random.Direction() * 0.4));
      const bool expected = mesh.IsExposed(in_mesh[i], corners, normal);
      EXPECT_EQ(field.IsExposed(in_field[i], corners, normal), expected);
      exposed += expected ? 1 : 0;
    }
  }
  EXPECT_GT(exposed, 200);
}

TEST(HeightFields, GiveBackTheirSamplesExactly) {
  const std::vector<float> heights = {0.1F, -3e5F, 1e-40F, 0, 7, 1.0F / 3};
  const Shape shape =
      Must(Shape::Create(HeightField{3, 2, heights}, {.scale = {1, 0.3, 1}}));
  EXPECT_EQ(shape.Heights({0, 0, 3, 2}), heights);
  EXPECT_FALSE(Must(Shape::Create(kCube)).grid_layout());
}

void RunBackwards(size_t count, internal::Task task) {
  while (count > 0) task(--count);
}

void ExpectTreeFinds(const Bvh& tree, const std::vector<Bvh::Entry>& entries,
                     const SweptBounds& swept) {
  std::vector<int> overlaps(entries.size());
  std::vector<int> along(entries.size());
  tree.ForEachOverlap(swept.start, [&](uint32_t item) { ++overlaps.at(item); });
  tree.ForEachAlong(swept, [&](uint32_t item) { ++along.at(item); });
  for (const Bvh::Entry& entry : entries) {
    ASSERT_EQ(overlaps[entry.item], entry.bounds.Overlaps(swept.start));
    const bool met = swept.EntryInto(entry.bounds.Grown(
                         along[entry.item] > 0 ? 1e-3F : -1e-5F)) <= 1;
    ASSERT_EQ(along[entry.item], met);
  }
}

TEST(Trees, AreRightAfterABuildAndARefitInAnyOrder) {
  RandomShapes random(5, false);
  std::vector<Bvh::Entry> entries(2500);
  const auto scatter = [&] {
    for (uint32_t item = 0; item < entries.size(); ++item) {
      const Vec3 center = RandomTravel(random);
      entries[item] = {
          Bounds::Around(center,
                         Vec3(static_cast<float>(random.Spread(0.01, 2)))),
          item};
    }
  };
  scatter();
  Bvh tree;
  tree.Build(entries, RunBackwards);
  for (int trial = 0; trial < 30; ++trial) {
    const Bounds region = RandomRegion(random, random.Direction() * 5);
    ExpectTreeFinds(tree, entries, {region, RandomTravel(random)});
    if (trial % 10 < 9) continue;
    scatter();
    for (const Bvh::Entry& entry : entries) tree.Stretch(entry);
    tree.RefitAll(RunBackwards);
  }
}

// No border parts boxes that coincide, and the best border takes only a few off
// a row whose spacing grows geometrically.
TEST(Trees, StayShallowWhateverTheyHold) {
  for (const float growth : {1.0F, 1.02F}) {
    std::vector<Bvh::Entry> entries;
    for (float x = 1e-17F; entries.size() < 4000; x *= growth)
      entries.push_back(
          {{Vec3(x), Vec3(x)}, static_cast<uint32_t>(entries.size())});
    Bvh tree;
    tree.Build(entries);
    EXPECT_LT(tree.Open(tree.root()).height, internal::kMostTreeHeight);
    size_t count = 0;
    tree.ForEachOverlap({Vec3(0), Vec3(internal::kHuge)},
                        [&](uint32_t /*item*/) { ++count; });
    EXPECT_EQ(count, entries.size());
  }
}

}  // namespace
}  // namespace physd
