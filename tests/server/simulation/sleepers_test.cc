// Bodies that sleep_body holds in the air stay there in every stored form.
#include <string>

#include "gtest/gtest.h"
#include "physd/v1/snapshot.pb.h"
#include "server/formats/scene_writer.h"
#include "tests/server/simulation/simulation_test.h"

namespace physd::test {
namespace {

// The parameter is the steps taken first. With none, the request is pending.
class Sleepers : public SimulationTest,
                 public testing::WithParamInterface<int> {
 protected:
  // Bodies 2 and 3 touch in the air, and body 4 lies on the floor.
  void SetUp() override {
    Load(kFloor + SceneBody(2, kBall, At(0, 5)) +
         SceneBody(3, kBall, At(0.9, 5)) + SceneBody(4, kBall, At(3, 0.5)));
    ASSERT_EQ(Apply("commands { sleep_body { id: 2 } }"
                    "commands { sleep_body { id: 3 } }"),
              absl::OkStatus());
    Step(GetParam());
  }

  v1::Scene Export() {
    v1::Scene scene;
    EXPECT_TRUE(
        scene.ParseFromString(server::ExportScene(*simulation).value()));
    return scene;
  }

  double HeightASecondLater(uint64_t id) {
    Step(60);
    return model().world().GetState(BodyId{id})->pose.position.y;
  }
};

TEST_P(Sleepers, OutlastASnapshotAndThenTwoExports) {
  Reload();
  for (int i = 0; i < 2; ++i) {
    Load(Export().DebugString());
    EXPECT_EQ(HeightASecondLater(2), 5);
  }
}

TEST_P(Sleepers, OutlastASnapshotOfAnotherEngineRevision) {
  model().TakeChanges();
  const std::string file =
      server::WriteSnapshot(*simulation).value() +
      Parse<v1::Snapshot>("engine_revision: 999").SerializeAsString();
  v1::CreateWorldResponse loaded;
  simulation = server::ReadSnapshot(file, loaded, context).value().simulation;
  EXPECT_EQ(HeightASecondLater(2), 5);
}

TEST_P(Sleepers, FallInAnExportOnceOneHasBeenWoken) {
  ASSERT_EQ(Apply("commands { wake_body { id: 3 } }"), absl::OkStatus());
  Load(Export().DebugString());
  EXPECT_LT(HeightASecondLater(2), 1);
}

TEST_P(Sleepers, FallIfAnExportIsEditedToThrowOne) {
  v1::Scene scene = Export();
  scene.mutable_bodies(2)->mutable_linear_velocity()->set_x(1);
  Load(scene.DebugString());
  EXPECT_LT(HeightASecondLater(2), 1);
}

// A body that came to rest by itself is not held up.
TEST_P(Sleepers, AloneStayUpIfAnExportIsEditedToRemoveTheirNeighbours) {
  v1::Scene scene = Export();
  for (const int index : {2, 0})
    scene.mutable_bodies()->DeleteSubrange(index, 1);
  Load(scene.DebugString());
  EXPECT_EQ(HeightASecondLater(2), 5);
  EXPECT_LT(HeightASecondLater(4), -10);
}

INSTANTIATE_TEST_SUITE_P(After, Sleepers, testing::Values(0, 1, 120));

}  // namespace
}  // namespace physd::test
