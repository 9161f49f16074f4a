#include "server/sim/profile.h"

#include "tests/server/simulation/simulation_test.h"

namespace physd::test {
namespace {

class Costs : public SimulationTest {
 protected:
  v1::Profile Costliest() {
    v1::Profile profile;
    server::DescribeCostliestBodies(model(), &profile);
    return profile;
  }
};

TEST_F(Costs, CharactersHaveAPhaseOfTheirOwn) {
  Load(kFloor + SceneBody(2, kBall, At(0, 0.5)));
  Step(3);
  EXPECT_EQ(simulation->profile().character_seconds(), 0);
  ASSERT_EQ(Apply("commands { update_body { id: 2 character {} } }"),
            absl::OkStatus());
  Step(3);
  EXPECT_GT(simulation->profile().character_seconds(), 0);
}

TEST_F(Costs, TheBodyWithMostContactsComesFirstAndAPlainFloorNotAtAll) {
  std::string scene = kFloor + "bodies { id: 9 name: 'rake'" + At(0, 0.5, 5);
  for (int i = 0; i < 4; ++i) scene += "colliders {" + kBall + At(2 * i) + "}";
  scene +=
      "}" + SceneBody(2, kBall, At(0, 0.5)) + SceneBody(3, kBall, At(0, 20));
  Load(scene);
  EXPECT_THAT(Costliest().costliest_bodies(), testing::IsEmpty());
  Step(2);
  const v1::Profile profile = Costliest();
  ASSERT_EQ(profile.costliest_bodies_size(), 3);
  EXPECT_TRUE(Holds(profile, R"(
      costliest_bodies { id: 9 name: 'rake' pairs: 4 contacts: 4 }
      costliest_bodies { id: 2 pairs: 1 contacts: 1 }
      costliest_bodies { id: 3 })"));
  double total = 0;
  for (const v1::BodyCost& body : profile.costliest_bodies())
    total += body.share();
  EXPECT_NEAR(total, 1, 1e-9);

  ASSERT_EQ(Apply("commands { remove_body { id: 9 } }"), absl::OkStatus());
  EXPECT_EQ(Costliest().costliest_bodies(0).id(), 2);
  Step(120);
  ASSERT_EQ(Apply("commands { remove_body { id: 3 } }"), absl::OkStatus());
  Step(120);
  EXPECT_THAT(Costliest().costliest_bodies(), testing::IsEmpty());
}

TEST_F(Costs, AMeshCostsMoreThanABox) {
  Load(
      kFloor + SceneBody(2, kBall, At(0, 0.5)) +
      SceneBody(
          3,
          "shape { height_field { columns: 2 rows: 2 heights: [0, 0, 0, 0] } }",
          "type: BODY_TYPE_STATIC" + At(100)) +
      SceneBody(4, kBall, At(100.3, 0.5, 0.3)));
  Step(2);
  EXPECT_TRUE(Holds(Costliest(),
                    "costliest_bodies { id: 4 } costliest_bodies { id: 3 } "
                    "costliest_bodies { id: 2 }"));
}

// The two chains differ only in their loads, and the heavy one has the higher
// ids, so it does not come first by a tie.
TEST_F(Costs, ExtraEffortCounts) {
  std::string scene;
  for (const int first : {1, 11}) {
    for (int link = 0; link < 3; ++link) {
      const int id = first + link;
      absl::StrAppend(
          &scene, "bodies { id: ", id, " mass: ", id == 13 ? 10'000 : 1,
          At(first, -2 * link), "colliders {", kBall,
          "} } joints { body_a: ", link == 0 ? 0 : id - 1, " body_b: ", id,
          " frame_a {", link == 0 ? At(first) : At(0, -2), "} spherical {} }");
    }
  }
  Load(scene);
  Step(5);
  ASSERT_GT(simulation->profile().direct_bodies() +
                simulation->profile().substepped_bodies(),
            0);
  const v1::Profile profile = Costliest();
  ASSERT_EQ(profile.costliest_bodies_size(), 5);
  for (int i = 0; i < 3; ++i) EXPECT_GT(profile.costliest_bodies(i).id(), 10);
  EXPECT_EQ(profile.costliest_bodies(0).joints(), 2);
}

}  // namespace
}  // namespace physd::test
