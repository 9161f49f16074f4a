#include <cfenv>
#include <memory>
#include <string>

#include "physd/embedded.h"
#include "physd/v1/world_service.pb.h"
#include "tests/server/messages.h"

namespace physd::test {
namespace {

class CInterface : public testing::Test {
 protected:
  void SetUp() override {
    const std::string scene =
        Parse<v1::Scene>(kFloor + SceneBody(2, kBall, At(0, 5.5)))
            .SerializeAsString();
    ASSERT_EQ(physd_load(engine, "w", scene.data(), scene.size()), 0)
        << physd_error(engine);
  }
  ~CInterface() override { physd_close(engine); }

  template <typename Message>
  Message Response() {
    Message message;
    EXPECT_TRUE(message.ParseFromArray(
        physd_response(engine), static_cast<int>(physd_response_size(engine))));
    return message;
  }

  template <typename Request>
  int Call(const char* method, const std::string& request) {
    const std::string bytes = Parse<Request>(request).SerializeAsString();
    return physd_call(engine, method, bytes.data(), bytes.size());
  }

  uint64_t HashAfter(const char* world, int ticks) {
    uint64_t hash = 0;
    EXPECT_EQ(physd_step(engine, world, ticks), 0);
    EXPECT_EQ(physd_hash(engine, world, &hash), 0);
    return hash;
  }

  physd_engine* const engine = physd_open();
};

TEST_F(CInterface, DropsABallAndGivesItsPoseAndEvents) {
  ASSERT_EQ(physd_step(engine, "w", 30), 0);
  physd_poses poses;
  ASSERT_EQ(physd_read_poses(engine, "w", &poses), 0);
  ASSERT_EQ(poses.count, 1);
  EXPECT_EQ(poses.ids[0], 2);
  EXPECT_NEAR(poses.positions[1], 5.5 - 9.81 * 0.5 * 0.5 / 2, 0.015);
  EXPECT_NEAR(poses.linear_velocities[1], -9.81 * 0.5, 1e-3);
  EXPECT_EQ(poses.rotations[3], 1);
  ASSERT_EQ(physd_step(engine, "w", 60), 0);
  EXPECT_TRUE(
      Holds(Response<v1::Frame>(),
            "events { tick: 61 collision_started { body_a: 1 body_b: 2 } }"));
}

TEST_F(CInterface, SavesSnapshotsAndForksGoOnBitForBit) {
  HashAfter("w", 70);
  ASSERT_EQ(Call<v1::ApplyCommandsRequest>(
                "ApplyCommands",
                "world: 'w' tick: 75 commands { set_velocity { id: 2 linear { "
                "x: 2 } } }"),
            0);
  ASSERT_EQ(Call<v1::SaveWorldRequest>("SaveWorld", "world: 'w' save: 's'"), 0);
  ASSERT_EQ(Call<v1::ForkWorldRequest>("ForkWorld", "world: 'w' name: 'fork'"),
            0);
  ASSERT_EQ(Call<v1::SnapshotWorldRequest>("SnapshotWorld", "world: 'w'"), 0);
  const std::string snapshot =
      Response<v1::SnapshotWorldResponse>().part().data();
  ASSERT_EQ(physd_load(engine, "loaded", snapshot.data(), snapshot.size()), 0);
  const uint64_t hash = HashAfter("w", 20);
  EXPECT_NE(HashAfter("w", 1), hash);
  ASSERT_EQ(
      Call<v1::RestoreWorldRequest>("RestoreWorld", "world: 'w' save: 's'"), 0);
  for (const char* world : {"w", "fork", "loaded"})
    EXPECT_EQ(HashAfter(world, 20), hash) << world;
}

TEST_F(CInterface, TheCallersRoundingChangesNothingAndIsKept) {
  ASSERT_EQ(Call<v1::ForkWorldRequest>("ForkWorld", "world: 'w' name: 'fork'"),
            0);
  std::fesetround(FE_UPWARD);
  const uint64_t hash = HashAfter("fork", 50);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(HashAfter("w", 50), hash);
}

TEST_F(CInterface, AWatchGivesTheWholeWorldAndThenWhatIsNew) {
  const auto watch = [&] {
    EXPECT_EQ(Call<v1::WatchWorldsRequest>("WatchWorlds",
                                           "worlds: 'w' subscription: 3"),
              0);
    return Response<v1::WatchWorldsResponse>();
  };
  EXPECT_EQ(watch().frames(0).bodies_size(), 2);
  EXPECT_EQ(watch().frames_size(), 0);
  HashAfter("w", 50);
  HashAfter("w", 100);
  EXPECT_TRUE(Holds(watch(),
                    "frames { tick: 150 poses { ids: 2 sleeping_ids: 2 } "
                    "events { tick: 61 } }"));
}

TEST_F(CInterface, AFailureSaysWhyAndChangesNothing) {
  EXPECT_EQ(
      Call<v1::ApplyCommandsRequest>("ApplyCommands",
                                     "world: 'w' commands { remove_body { id: "
                                     "2 } } commands { wake_body { id: 9 } }"),
      5);
  EXPECT_EQ(Response<v1::Reply>().error().metadata().at("field"),
            "commands[1].wake_body.id");
  EXPECT_EQ(Call<v1::GetBodyRequest>("GetBody", "world: 'w' id: 2"), 0);
  EXPECT_STREQ(physd_error(engine), "");
  EXPECT_EQ(physd_step(engine, "other", 1), 5);
  EXPECT_EQ(physd_step(engine, "w", 0), 3);
  EXPECT_EQ(physd_load(engine, "w", nullptr, 0), 6);
  EXPECT_EQ(physd_call(engine, "GetWorld", "\xFF", 1), 3);
  EXPECT_EQ(
      Call<v1::CreateWorldRequest>("CreateWorld", "name: 'd' durable: true"),
      12);
  EXPECT_EQ(physd_call(engine, "ResumeWorld", nullptr, 0), 12);
  EXPECT_THAT(physd_error(engine), testing::HasSubstr("step only by call"));
  const std::string json = R"({"bodys": []})";
  EXPECT_EQ(physd_import(engine, "j", "a.json", json.data(), json.size()), 3);
  EXPECT_THAT(physd_error(engine), testing::HasSubstr("bodys"));
}

}  // namespace

}  // namespace physd::test
