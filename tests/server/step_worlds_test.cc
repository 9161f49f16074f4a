#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "tests/server/service_test.h"

namespace physd::test {
namespace {

// Each world has a ball of 1 kg on a slider, which the action pushes.
class ManyWorlds : public ServiceTest {
 protected:
  void SetUp() override {
    request = Parse<v1::StepWorldsRequest>(
        "bodies: [1, 9] joints: 1 actions { command { apply_force { id: 1 "
        "ticks: 0 } } fields: 'apply_force.force.x' }");
    for (int i = 0; i < kCount; ++i) {
      request.add_worlds(absl::StrCat("w", i));
      Create(kNoGravity + SceneBody(1, kBall) +
                 "joints { id: 1 body_b: 1 prismatic {} }",
             request.worlds(i));
      const double force = i;
      request.mutable_values()->append(reinterpret_cast<const char*>(&force),
                                       sizeof(force));
    }
  }

  static double At(const std::string& array, size_t index) {
    double number = 0;
    std::memcpy(&number, &array.at(sizeof(number) * index), sizeof(number));
    return number;
  }

  static constexpr int kCount = 40;
  v1::StepWorldsRequest request;
};

TEST_F(ManyWorlds, EachGetsItsOwnAction) {
  request.set_ticks(600);
  const v1::StepWorldsResponse response =
      Try(&Stub::StepWorlds, request).value();
  for (int i = 0; i < kCount; ++i) {
    EXPECT_EQ(response.ticks(i), 600);
    EXPECT_NEAR(At(response.poses(), 14 * i), 50 * i, 0.05 * i);
    EXPECT_TRUE(std::isnan(At(response.poses(), 14 * i + 7)));
    EXPECT_NEAR(At(response.velocities(), 12 * i), 10 * i, 0.002 * i);
    EXPECT_NEAR(At(response.joint_states(), 12 * i + 6), 10 * i, 0.002 * i);
  }
}

TEST_F(ManyWorlds, ThoseThatAreNamedGoBack) {
  Try(&Stub::StepWorlds, request).value();
  Call(&Stub::SaveWorld, "world: 'w3' save: 's'");
  Try(&Stub::StepWorlds, request).value();
  request.MergeFrom(Parse<v1::StepWorldsRequest>(
      "resets { index: 2 commands { teleport { id: 1 position { x: 7 } } } } "
      "resets { index: 3 save: 's' } resets { index: 4 commands { wake_body { "
      "id: 8 } } }"));
  const v1::StepWorldsResponse response =
      Try(&Stub::StepWorlds, request).value();
  EXPECT_EQ(response.ticks(1), 3);
  EXPECT_EQ(response.ticks(2), 0);
  EXPECT_EQ(At(response.poses(), 14 * 2), 7);
  EXPECT_EQ(response.ticks(3), 1);
  ASSERT_EQ(response.failures_size(), 1);
  EXPECT_EQ(response.failures(0).error().metadata().at("field"),
            "resets[2].commands[0].wake_body.id");
  EXPECT_EQ(GetWorld("w4").tick(), 2);
}

TEST_F(ManyWorlds, OneThatFailsLeavesTheOthers) {
  Call(&Stub::ResumeWorld, "name: 'w1'");
  Call(&Stub::DeleteWorld, "name: 'w2'");
  std::memset(request.mutable_values()->data() + 3 * sizeof(double), 0xFF,
              sizeof(double));
  const v1::StepWorldsResponse response =
      Try(&Stub::StepWorlds, request).value();
  ASSERT_EQ(response.failures_size(), 3);
  EXPECT_TRUE(Holds(response.failures(0), "index: 1 code: 9"));
  EXPECT_TRUE(Holds(response.failures(1), "index: 2 code: 5"));
  EXPECT_TRUE(response.failures(2).message().starts_with(
      "actions[0].command.apply_force.force"));
  EXPECT_TRUE(std::isnan(At(response.poses(), 14 * 3)));
  EXPECT_EQ(GetWorld("w3").tick(), 0);
  EXPECT_EQ(GetWorld("w4").tick(), 1);
}

TEST_F(ManyWorlds, ABadRequestStepsNone) {
  for (const char* path :
       {"apply_force.force", "apply_force.id", "teleport.position.x",
        "apply_force.force.x[0]", "apply_force.force.x.y", ""}) {
    v1::StepWorldsRequest bad = request;
    bad.mutable_actions(0)->set_fields(0, path);
    EXPECT_TRUE(Refused(Try(&Stub::StepWorlds, bad).status(), kInvalid,
                        "actions[0].fields[0]"));
  }
  request.mutable_values()->pop_back();
  EXPECT_TRUE(
      Refused(Try(&Stub::StepWorlds, request).status(), kInvalid, "values"));
  EXPECT_TRUE(Refused(StatusOf(&Stub::StepWorlds, "worlds: ['w0', 'w0']"),
                      kInvalid, "worlds[1]"));
  EXPECT_EQ(GetWorld("w0").tick(), 0);
}

}  // namespace

}  // namespace physd::test
