// The guarantees of WatchWorlds.
#include <climits>
#include <random>

#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "tests/server/watcher.h"

namespace physd::test {
namespace {

class Watching : public ServiceTest {
 protected:
  // Compares a mirror kept from changes with a whole world sent just now.
  void ExpectInStep(Watcher& watcher) {
    const v1::World world = GetWorld();
    const Mirror& kept = watcher.CatchUp(world);
    Watcher newcomer(*stub, "worlds: 'w'");
    const Mirror& fresh = newcomer.CatchUp(world);
    EXPECT_EQ(kept.tick, fresh.tick);
    EXPECT_EQ(kept.touching, fresh.touching);
    EXPECT_EQ(kept.settings.DebugString(), fresh.settings.DebugString());
    EXPECT_EQ(Text(kept.shapes), Text(fresh.shapes));
    EXPECT_EQ(Text(kept.colliders), Text(fresh.colliders));
    EXPECT_EQ(Text(kept.joints), Text(fresh.joints));
    EXPECT_EQ(Text(AsStreamed(kept.bodies)), Text(AsStreamed(fresh.bodies)));
  }

  static std::map<uint64_t, v1::Body> AsStreamed(
      std::map<uint64_t, v1::Body> bodies) {
    for (auto& [id, body] : bodies) {
      body.clear_linear_velocity();
      body.clear_angular_velocity();
      v1::Quaternion& rotation = *body.mutable_rotation();
      rotation.set_x(static_cast<float>(rotation.x()));
      rotation.set_y(static_cast<float>(rotation.y()));
      rotation.set_z(static_cast<float>(rotation.z()));
      rotation.set_w(static_cast<float>(rotation.w()));
    }
    return bodies;
  }

  template <typename Table>
  static std::string Text(const Table& table) {
    std::string text;
    for (const auto& [key, message] : table) {
      absl::StrAppend(&text, key, ": ", message.ShortDebugString(), "\n");
    }
    return text;
  }

  // A sensor that jumps on to 500 awake balls at odd ticks, and off at even.
  static std::string FlickeringSensor(int ticks) {
    std::string scene = R"(
        settings { gravity {} disable_sleeping: true }
        bodies { id: 1 type: BODY_TYPE_STATIC colliders { sensor: true shape {
            box { half_extents { x: 2000 y: 1 z: 1 } } } } })";
    for (int i = 2; i < 502; ++i) scene += SceneBody(i, kBall, At(2 * i));
    for (int tick = 1; tick <= ticks; ++tick) {
      absl::StrAppend(&scene, "script { tick: ", tick,
                      " commands { teleport { id: 1",
                      At(0, tick % 2 == 1 ? 0 : 10), "} } }");
    }
    return scene;
  }
};

TEST_F(Watching, BeginsWithTheWholeWorld) {
  Create(kFloor + SceneBody(2, "shape_name: 'ball'", At(0, 0.5) + "name: 'b'") +
         "shapes { key: 'ball' value { sphere { radius: 0.5 } } }"
         "joints { id: 3 body_b: 2 distance { limit { max: 9 } } }");
  Step(100);
  Watcher watcher(*stub, "worlds: 'w'");
  const v1::Frame frame = watcher.Next().value();
  EXPECT_TRUE(Holds(frame, R"(
      world: 'w' tick: 100 whole: WHOLE_REASON_FIRST paused: true
      settings { tick_rate_hz: 60 }
      shapes { key: 'ball' value { sphere { radius: 0.5 } } }
      bodies { id: 1 } bodies { id: 2 name: 'b' sleeping: true }
      colliders { body_id: 1 shape { box {} } }
      colliders { body_id: 2 shape_name: 'ball' }
      joints { id: 3 } contacts { body_a: 1 body_b: 2 })"));
  EXPECT_EQ(frame.epoch(), GetWorld().epoch());
}

TEST_F(Watching, SendsOnlyWhatMoves) {
  Create(kFloor + SceneBody(2, kCube, At(0, 0.5)) +
         SceneBody(3, kBall, At(0, 0, 99)));
  Step(100);
  Watcher plain(*stub, "worlds: 'w'");
  Watcher full(*stub, "worlds: 'w' include_velocities: true");
  plain.Next();
  full.Next();
  Step(20);
  EXPECT_TRUE(Holds(plain.Next().value(), "tick: 101 poses { ids: 3 }"));
  EXPECT_THAT(plain.Next()->poses().linear_velocities(), testing::IsEmpty());
  EXPECT_NEAR(full.Next()->poses().linear_velocities(1), -9.81 * 101 / 60,
              0.01);
}

TEST_F(Watching, ShowsAnEditToAPausedWorldAtOnce) {
  Create(kFloor + SceneBody(2, kCube, At(0, 0.5)));
  Step(5);
  Watcher watcher(*stub, "worlds: 'w'");
  watcher.Next();
  Apply({"remove_body { id: 2 }", "teleport { id: 1 position { x: 1 } }"});
  EXPECT_TRUE(Holds(watcher.Next().value(), R"(
      tick: 5 removed_bodies: 2 removed_colliders: 2
      poses { ids: 1 positions: [1, 0, 0] }
      events { collision_ended { reason: END_REASON_REMOVED } })"));
}

TEST_F(Watching, CarriesManyRunningWorldsUntilAllAreDeleted) {
  std::vector<std::string> names;
  std::string request;
  for (int i = 0; i < 20; ++i) {
    names.push_back(absl::StrCat("room", i));
    request += " worlds: '" + names.back() + "'";
    Create(kFloor + SceneBody(2, kBall, At(0, 0.6)), names.back());
  }
  Watcher watcher(*stub, request);
  for (const auto& name : names) watcher.CatchUp(GetWorld(name));
  for (const auto& name : names)
    Call(&Stub::ResumeWorld, "name: '" + name + "'");
  for (const std::string& name : names) {
    while (watcher.mirror(name).starts == 0) ASSERT_TRUE(watcher.Next());
    Call(&Stub::DeleteWorld, "name: '" + name + "'");
    while (!watcher.Next().value().deleted()) continue;
  }
  EXPECT_EQ(watcher.Finish(), absl::OkStatus());
}

TEST_F(Watching, RefusesBadLists) {
  Create("");
  EXPECT_TRUE(Refused(Watcher(*stub, "").Finish(), kInvalid, "worlds"));
  EXPECT_TRUE(Refused(Watcher(*stub, "worlds: ['w', 'x']").Finish(), kNotFound,
                      "worlds[1]"));
  EXPECT_TRUE(Refused(Watcher(*stub, "worlds: ['w', 'w']").Finish(), kInvalid,
                      "worlds[1]"));
}

// It is parsed in the background, while its reader may go.
TEST_F(Watching, TakesALargeRequestUpToItsLimit) {
  Create(SceneBody(1, kBall, At(0)) + SceneBody(2, kBall, At(5)));
  std::string request = "worlds: 'w' interest { bodies: [2";
  for (int i = 0; i < 60'000; ++i) absl::StrAppend(&request, ",", INT_MAX - i);
  request += "] }";
  for (int i = 0; i < 3; ++i) const Watcher leaver(*stub, request);
  Watcher watcher(*stub, request);
  EXPECT_THAT(watcher.CatchUp(GetWorld()).bodies,
              testing::ElementsAre(testing::Key(2)));
  const absl::Status refusal =
      Watcher(*stub, "worlds: '" + std::string(4 << 20, 'w') + "'").Finish();
  EXPECT_EQ(refusal, absl::ResourceExhaustedError(
                         "a stream's request may take at most 4 MiB"));
}

TEST_F(Watching, IsForgottenWhenTheReaderGoes) {
  Create("");
  {
    Watcher watcher(*stub, "worlds: 'w'");
    watcher.Next();
    EXPECT_EQ(GetWorld().subscriber_count(), 1);
  }
  EXPECT_TRUE(Eventually([&] { return GetWorld().subscriber_count() == 0; }));
}

TEST_F(Watching, ASlowReaderGetsMergedPosesAndEveryEvent) {
  Create(FlickeringSensor(101));
  Watcher slow(*stub, "worlds: 'w'");
  slow.Next();
  Step(400);
  ExpectInStep(slow);
  EXPECT_LT(slow.mirror("w").frames, 400);
  EXPECT_EQ(slow.mirror("w").starts, 51 * 500);
  EXPECT_EQ(slow.mirror("w").whole_frames.size(), 1);
}

TEST_F(Watching, AReaderThatIsTooFarBehindGetsTheWholeWorldAgain) {
  Create(FlickeringSensor(401));
  Watcher slow(*stub, "worlds: 'w'");
  slow.Next();
  Step(401);
  ExpectInStep(slow);
  EXPECT_THAT(
      slow.mirror("w").whole_frames,
      testing::ElementsAre(v1::WHOLE_REASON_FIRST, v1::WHOLE_REASON_LAGGED));
  EXPECT_EQ(slow.mirror("w").touching.size(), 500);
}

TEST_F(Watching, ALargeWorldComesInParts) {
  auto request = Parse<v1::CreateWorldRequest>(
      "name: 'w' paused: true scene {" +
      SceneBody(1, R"(shape { triangle_mesh { indices: [0, 1, 2]
          packed_vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0] } })") +
      "}");
  v1::Collider* collider =
      request.mutable_scene()->mutable_bodies(0)->mutable_colliders(0);
  collider->mutable_shape()
      ->mutable_triangle_mesh()
      ->mutable_packed_vertices()
      ->Resize(1'200'000, 0.5F);
  const auto created = Try(&Stub::CreateWorld, request);
  ASSERT_TRUE(created.ok()) << created.status();
  Watcher watcher(*stub, "worlds: 'w'");
  EXPECT_TRUE(watcher.Next().value().colliders(0).shape().SerializeAsString() ==
              collider->shape().SerializeAsString());
  EXPECT_EQ(watcher.part_count(), 2);
  EXPECT_TRUE(GetBody(1).colliders(0).shape_omitted());
}

TEST_F(Watching, ASilentStreamGetsAHeartbeat) {
  Create("");
  Watcher watcher(*stub, "worlds: 'w'");
  watcher.Next();
  EXPECT_EQ(watcher.NextMessage().value().ByteSizeLong(), 0);
}

TEST_F(Watching, EndsWithTheDaemonEvenIfItIsNotRead) {
  Create(FlickeringSensor(0));
  Watcher stuck(*stub, "worlds: 'w'");
  stuck.Next();
  Step(200);
  Watcher reader(*stub, "worlds: 'w'");
  reader.Next();
  server.reset();
  EXPECT_EQ(reader.Finish(), absl::UnavailableError("the daemon is stopping"));
  EXPECT_FALSE(stuck.Finish().ok());
}

// $0 and $1 are ids, and $2 to $4 are lengths.
std::string RandomCommand(std::mt19937& random) {
  static const std::vector<std::string> forms = absl::StrSplit(R"(
      add_body { id: $0 position { x: $2 y: $3 z: $4 } colliders { id: $0
          shape { box { half_extents { x: 0.5 y: 0.5 z: 0.5 } } } } };
      add_body { id: $0 position { x: $2 y: $3 } colliders { shape_name: 's' } };
      remove_body { id: $0 };
      update_body { id: $0 type: BODY_TYPE_KINEMATIC };
      update_body { id: $0 type: BODY_TYPE_STATIC };
      update_body { id: $0 mass: $2 } restore_defaults { paths: 'type' };
      add_collider { id: $1 body_id: $0 position { x: $2 }
                     shape { sphere { radius: 0.5 } } };
      remove_collider { id: $0 };
      update_collider { id: $0 sensor: true };
      update_collider { id: $0 sensor: false shape_name: 's' };
      update_collider { id: $0 filter { layers: $1 mask: $0 } };
      add_joint { id: $0 body_a: $0 body_b: $1 distance { length: $2 }
                  break_force: 5e4 };
      update_joint { id: $0 body_b: $1 collide_connected: true };
      remove_joint { id: $0 };
      add_shape { name: 's' shape { capsule { radius: 0.4 half_height: $2 } } };
      remove_shape { name: 's' };
      teleport { id: $0 position { x: $2 y: $3 z: $4 } };
      set_velocity { id: $0 linear { x: $2 } angular { y: $3 } };
      set_kinematic_target { id: $0 position { y: $2 } ticks: 9 };
      apply_impulse { id: $0 impulse { y: $2 } };
      update_settings { substeps: $0 })",
                                                               ';');
  std::uniform_int_distribution<int> id(2, 9);
  std::uniform_real_distribution<double> length(0.1, 2);
  const std::string& form = forms[random() % forms.size()];
  const std::array ids = {id(random), id(random)};
  const std::array lengths = {length(random), length(random), length(random)};
  return absl::Substitute(form, ids[0], ids[1], lengths[0], lengths[1],
                          lengths[2]);
}

TEST_F(Watching, AMirrorFollowsRandomCommands) {
  Create(kFloor);
  Watcher watcher(*stub, "worlds: 'w'");
  watcher.Next();
  std::mt19937 random(7);
  int applied = 0;
  for (int round = 1; round <= 600 && !HasFailure(); ++round) {
    const uint64_t sequence = GetWorld().sequence();
    const std::vector<std::string> batch = {
        RandomCommand(random), RandomCommand(random), RandomCommand(random)};
    const absl::Status status =
        StatusOf(&Stub::ApplyCommands, BatchOf(batch) + "skip_missing: true");
    ASSERT_FALSE(absl::IsInternal(status)) << status;
    if (status.ok()) {
      ++applied;
    } else {
      EXPECT_EQ(GetWorld().sequence(), sequence) << status;
    }
    if (random() % 2 == 0 || round % 20 == 0) Step(1 + random() % 12);
    if (round % 20 == 0) ExpectInStep(watcher);
  }
  EXPECT_GT(applied, 200);
  EXPECT_GT(watcher.mirror("w").starts, 100);
}

}  // namespace
}  // namespace physd::test
