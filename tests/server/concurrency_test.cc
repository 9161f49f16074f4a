// Clients that get in each other's way.
#include <atomic>
#include <random>

#include "tests/server/watcher.h"

namespace physd::test {
namespace {

class ManyClients : public ServiceTest {
 protected:
  absl::Status WatchBriefly(const std::string& request, int frames) {
    Watcher watcher(*stub, request);
    for (int i = 0; i < frames; ++i) {
      if (!watcher.Next()) return watcher.Finish();
    }
    return absl::OkStatus();
  }

  absl::Status CallAtRandom(std::mt19937& random) {
    const std::string name = absl::StrCat(": 'w", random() % 3, "' ");
    switch (random() % 10) {
      case 0:
      case 1:
        return StatusOf(&Stub::CreateWorld,
                        "name" + name +
                            "scene { settings { tick_rate_hz: 240 }" + kFloor +
                            SceneBody(2, kBall, At(0, 0.5)) + "}");
      case 2:
        return StatusOf(&Stub::DeleteWorld, "name" + name);
      case 3:
        return StatusOf(&Stub::PauseWorld, "name" + name);
      case 4:
        return StatusOf(&Stub::ResumeWorld, "name" + name);
      case 5:
        return StatusOf(&Stub::StepWorld, "name" + name + "ticks: 500");
      case 6:
        return StatusOf(&Stub::ListWorlds, "");
      case 7:
        return WatchBriefly("worlds" + name, 1);
      case 8:
        return WatchBriefly("worlds: ['w0', 'w1']", 2);
      default:
        return StatusOf(
            &Stub::ApplyCommands,
            "world" + name +
                "commands { apply_impulse { id: 2 impulse { y: 1 } } }");
    }
  }
};

TEST_F(ManyClients, EachGetAnAnswerEvenAsTheDaemonStops) {
  std::atomic<int> succeeded = 0;
  std::vector<std::jthread> clients;
  for (int seed = 0; seed < 6; ++seed) {
    clients.emplace_back([&, seed](const std::stop_token& stop) {
      std::mt19937 random(seed);
      while (!stop.stop_requested()) {
        const absl::Status status = CallAtRandom(random);
        succeeded += status.ok() ? 1 : 0;
        ASSERT_THAT(status.code(),
                    testing::AnyOf(absl::StatusCode::kOk, kNotFound, kTaken,
                                   kWrongState, absl::StatusCode::kUnavailable))
            << status;
      }
    });
  }
  EXPECT_TRUE(Eventually([&] { return succeeded > 2000; }));
  host.Close();
  EXPECT_TRUE(absl::IsUnavailable(StatusOf(&Stub::ListWorlds, "")));
}

TEST_F(ManyClients, NeverSeeHalfABatch) {
  Create("settings { gravity {} tick_rate_hz: 5000 }" + SceneBody(1, kBall) +
         SceneBody(2, kBall, At(0, 5)));
  Call(&Stub::ResumeWorld, "name: 'w'");
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int x = 1; !stop.stop_requested(); ++x) {
      Apply({"teleport { id: 1" + At(x) + "}",
             "teleport { id: 2" + At(x, 5) + "}"});
    }
  });
  Watcher watcher(*stub, "worlds: 'w'");
  for (double x = 0; x < 200;) {
    ASSERT_TRUE(watcher.Next());
    const auto& bodies = watcher.mirror("w").bodies;
    x = bodies.at(1).position().x();
    ASSERT_EQ(bodies.at(2).position().x(), x);
    const auto listed = Call(&Stub::ListBodies, "world: 'w'");
    ASSERT_EQ(listed.bodies(0).position().x(), listed.bodies(1).position().x());
  }
}

}  // namespace
}  // namespace physd::test
