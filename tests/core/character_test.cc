// The character controller.
#include <algorithm>
#include <random>

#include "gtest/gtest.h"
#include "tests/core/stage.h"

namespace physd {

namespace {

// What a character keeps between itself and the ground.
constexpr double kSkin = 0.01;

// 1.8 m tall and 1 m when crouching, with its origin at its feet.
BodyId AddWalker(Stage& stage, const Vector3& at,
                 const CharacterSettings& settings = {}) {
  return Must(stage.world.AddBody(
      {.pose = {at},
       .properties = {.type = BodyType::kKinematic, .character = settings},
       .colliders = {
           {.shape = stage.Make(Capsule{0.3, 0.2}), .pose = {{0, 0.5, 0}}},
           {.shape = stage.Make(Capsule{0.3, 0.6}),
            .pose = {{0, 0.9, 0}},
            .standing_only = true}}}));
}

void Steer(Stage& stage, BodyId walker, const CharacterInput& input) {
  Must(stage.world.SetCharacterInput(walker, input));
}

CharacterState StateOf(const Stage& stage, BodyId walker) {
  return Must(stage.world.GetCharacterState(walker));
}

void AddBlock(Stage& stage, const Vector3& at, const Vector3& half,
              bool as_mesh = false) {
  stage.AddStatic(as_mesh ? Geometry(BoxMesh(half)) : Box{half}, {.at = at});
}

// It rises along x from the origin.
void AddRamp(Stage& stage, double angle) {
  const Quaternion turn = Turn(kAxisZ, angle);
  stage.AddStatic(Box{{20, 1, 5}},
                  {.at = Turned(turn, {0, -1, 0}), .rotation = turn});
}

// Whether the world is planar.
class Characters : public testing::TestWithParam<bool> {
 protected:
  Stage stage{{.planar = GetParam()}};
  BodyId floor = stage.AddFloor();
};

TEST_P(Characters, LandWalkAndRestWithoutKeepingTheWorldAwake) {
  const BodyId walker = AddWalker(stage, {0, 2, 0});
  stage.Run(60);
  EXPECT_NEAR(stage.Position(walker).y, kSkin, 0.002);
  EXPECT_EQ(StateOf(stage, walker).ground_body, floor);
  EXPECT_NEAR(StateOf(stage, walker).ground_normal.y, 1, 1e-5);
  EXPECT_TRUE(stage.world.idle());
  Steer(stage, walker,
        {.velocity = {3, 0, 0}, .rotation = Turn(kAxisZ, 0), .number = 7});
  EXPECT_EQ(StateOf(stage, walker).input_number, 0);
  stage.Run(60);
  EXPECT_NEAR(stage.Position(walker).x, 3, 1e-3);
  EXPECT_EQ(StateOf(stage, walker).input_number, 7);
  Steer(stage, walker, {});
  stage.Run(3);
  EXPECT_TRUE(stage.world.idle());
  Must(stage.world.RemoveBody(floor));
  EXPECT_FALSE(stage.world.idle());
  stage.Run(60);
  EXPECT_NEAR(stage.Position(walker).y, kSkin - kGravity / 2, 0.002);
}

TEST_P(Characters, JumpAlongAParabolaAndOnlyFromTheGround) {
  const BodyId walker = AddWalker(stage, {});
  stage.Run(2);
  double highest = 0;
  Steer(stage, walker, {.jump_speed = 5});
  Steer(stage, walker, {});
  stage.Run(20);
  Steer(stage, walker, {.jump_speed = 5});
  stage.Run(60, [&] { highest = std::max(highest, stage.Position(walker).y); });
  EXPECT_NEAR(highest, kSkin + 25 / (2 * kGravity), 0.003);
  EXPECT_TRUE(StateOf(stage, walker).grounded);
}

TEST_P(Characters, ClimbStairsAndStayOnThemGoingDown) {
  for (const bool mesh : {false, !GetParam()}) {
    for (const double speed : {0.5, 2.0, 7.0}) {
      Stage stairs({.planar = GetParam()});
      stairs.AddFloor();
      for (int i = 0; i < 8; ++i)
        AddBlock(stairs, {11 + 0.3 * i, 0.1 + 0.2 * i, 0}, {10, 0.1, 2}, mesh);
      const BodyId walker = AddWalker(stairs, {});
      for (const double way : {1, -1}) {
        Steer(stairs, walker, {.velocity = {way * speed, 0, 0}});
        stairs.Run(static_cast<int>(300 / speed), [&] {
          ASSERT_TRUE(StateOf(stairs, walker).grounded)
              << speed << " " << stairs.Position(walker).x;
        });
        EXPECT_NEAR(stairs.Position(walker).y, way > 0 ? 1.6 + kSkin : kSkin,
                    0.006)
            << mesh << speed;
        EXPECT_NEAR(stairs.Position(walker).x, way > 0 ? 5 : 0, 0.3)
            << mesh << speed;
      }
    }
  }
}

TEST_P(Characters, StepNoHigherThanTheyMay) {
  AddBlock(stage, {3, 0, 0}, {1, 0.29, 5});
  AddBlock(stage, {-3, 0, 0}, {1, 0.33, 5});
  const BodyId passes = AddWalker(stage, {1, 0, 0});
  const BodyId stopped = AddWalker(stage, {-1, 0, 0});
  Steer(stage, passes, {.velocity = {2, 0, 0}});
  Steer(stage, stopped, {.velocity = {-2, 0, 0}});
  stage.Run(60);
  EXPECT_NEAR(stage.Position(passes).y, 0.29 + kSkin, 0.006);
  EXPECT_NEAR(stage.Position(stopped).x, -1.7 + kSkin, 0.006);
}

TEST_P(Characters, StandOnAndClimbOnlyGentleSlopes) {
  for (const double angle : {0.8, 0.95}) {
    Stage hill({.planar = GetParam()});
    hill.AddFloor();
    AddRamp(hill, angle);
    const BodyId climber = AddWalker(hill, {-1, 0, 0});
    const BodyId stander = AddWalker(hill, {6, 6 * std::tan(angle) + 0.5, 0});
    Steer(hill, climber, {.velocity = {2, 0, 0}});
    hill.Run(40);
    EXPECT_EQ(StateOf(hill, stander).grounded, angle < 0.87);
    hill.Run(50);
    if (angle < 0.87) {
      EXPECT_NEAR(hill.Position(climber).x, 2, 0.01);
      EXPECT_NEAR(hill.Position(stander).x, 6, 1e-4);
      EXPECT_NEAR(StateOf(hill, stander).ground_normal.y, std::cos(angle),
                  1e-3);
    } else {
      EXPECT_LT(hill.Position(climber).y, 2 * kSkin);
      EXPECT_LT(hill.Position(stander).x, 3);
    }
  }
}

TEST_P(Characters, RideAPlatformAndKeepItsSpeedInAJump) {
  const BodyId lift = stage.AddKinematic(Box{{2, 0.1, 2}}, {.at = {0, 5, 0}});
  const BodyId walker = AddWalker(stage, {0, 5.11, 0});
  stage.Run(2);
  for (const Vector3& velocity :
       {Vector3{4, 3, 0}, Vector3{-4, -3, 0}, Vector3{4, 0, 0}}) {
    Must(stage.world.SetVelocity(lift, velocity, {}));
    stage.Run(30, [&] {
      ASSERT_LT(Norm(stage.Position(walker) - stage.Position(lift) -
                     Vector3{0, 0.11, 0}),
                0.003);
    });
  }
  Steer(stage, walker, {.jump_speed = 3});
  stage.Run(60);
  EXPECT_EQ(StateOf(stage, walker).ground_body, lift);
  EXPECT_NEAR(stage.Position(walker).x, stage.Position(lift).x, 0.01);
}

TEST_P(Characters, PushWhatTheirForceCanMove) {
  const BodyId light = stage.Add(
      kCube, {.at = {2, 0.5, 0}, .properties = {.mass = {.mass = 40}}});
  const BodyId heavy = stage.Add(
      kCube, {.at = {-2, 0.5, 0}, .properties = {.mass = {.mass = 200}}});
  Steer(stage, AddWalker(stage, {1, 0, 0}), {.velocity = {1, 0, 0}});
  Steer(stage, AddWalker(stage, {-1, 0, 0}), {.velocity = {-1, 0, 0}});
  stage.Run(180);
  // Friction takes about 0.1 m/s back from each push.
  EXPECT_NEAR(stage.Position(light).x, 2 + 2.8 * 0.85, 0.2);
  EXPECT_NEAR(stage.Position(heavy).x, -2, 0.02);
}

TEST_P(Characters, CrouchUnderARoofAndStandOnlyPastIt) {
  AddBlock(stage, {3, 1.7, 0}, {1, 0.5, 5});
  const BodyId walker = AddWalker(stage, {});
  Steer(stage, walker, {.velocity = {2, 0, 0}});
  stage.Run(90);
  EXPECT_LT(stage.Position(walker).x, 1.71);
  Steer(stage, walker, {.velocity = {2, 0, 0}, .crouch = true});
  stage.Run(30);
  Steer(stage, walker, {.velocity = {2, 0, 0}});
  stage.Run(20);
  EXPECT_TRUE(StateOf(stage, walker).crouching);
  stage.Run(60);
  EXPECT_FALSE(StateOf(stage, walker).crouching);
  EXPECT_GT(stage.Position(walker).x, 5);
}

TEST_P(Characters, BlockEachOtherAndTriggerSensors) {
  stage.AddStatic(Box{{0.1, 0.2, 1}},
                  {.at = {1.5, 1.5, 0}, .collider = {{.sensor = true}}});
  const BodyId left = AddWalker(stage, {-3, 0, 0});
  const BodyId right = AddWalker(stage, {3, 0, 0});
  Steer(stage, left, {.velocity = {5, 0, 0}});
  Steer(stage, right, {.velocity = {-5, 0, 0}});
  stage.Run(60, [&] {
    ASSERT_GT(stage.Position(right).x - stage.Position(left).x, 0.6);
  });
  EXPECT_LT(stage.Position(right).x - stage.Position(left).x, 0.62);
  EXPECT_EQ(stage.StartsAndEnds(), std::pair(1, 1));
}

TEST_P(Characters, JumpUpThroughAOneWayLedge) {
  stage.AddStatic(Box{{2, 0.1, 2}},
                  {.at = {0, 2, 0}, .collider = {{.one_way_normal = kAxisY}}});
  const BodyId walker = AddWalker(stage, {});
  stage.Run(2);
  Steer(stage, walker, {.jump_speed = 7});
  stage.Run(90);
  EXPECT_NEAR(stage.Position(walker).y, 2.1 + kSkin, 0.006);
}

INSTANTIATE_TEST_SUITE_P(Worlds, Characters, testing::Bool());

TEST(Character, SlidesAlongAWallOfTrianglesAtItsTangentialSpeed) {
  Stage stage;
  stage.AddStatic(GridMesh(40, 0.5));
  stage.AddStatic(GridMesh(40, 0.5),
                  {.at = {0, 0, 1}, .rotation = Turn(kAxisX, kHalfTurn / 2)});
  const BodyId walker = AddWalker(stage, {});
  Steer(stage, walker, {.velocity = {3, 0, 4}});
  stage.Run(120);
  EXPECT_LT(Norm(stage.Position(walker) - Vector3{6, kSkin, 0.7 - kSkin}),
            0.02);
}

TEST(Character, IsThrownByAVelocityOrAKick) {
  Stage stage;
  stage.AddFloor();
  stage.AddStatic(Box{{1, 0.05, 1}},
                  {.at = {0, 0, 9},
                   .collider = {{.sensor = true,
                                 .reaction = {{.kick_velocity = {2, 5, 0}}}}}});
  const BodyId born = stage.AddKinematic(
      Sphere{0.3}, {.at = {0, 0.31, -3},
                    .velocity = {2, 5, 0},
                    .properties = {.character = CharacterSettings()}});
  const BodyId set = AddWalker(stage, {0, kSkin, 0});
  const BodyId kicked = AddWalker(stage, {0, kSkin, 9});
  Must(stage.world.SetVelocity(set, Vector3{2, 5, 0}, {}));
  stage.Run(120);
  for (const BodyId body : {born, set, kicked})
    EXPECT_NEAR(stage.Position(body).x, 2 * 10 / kGravity, 0.04);
}

TEST(Character, GoesRoundWithATurntable) {
  Stage stage;
  stage.AddKinematic(Cylinder{5, 5, 0.5},
                     {.at = {0, -0.5, 0}, .spin = {0, kHalfTurn, 0}});
  const BodyId walker = AddWalker(stage, {3, kSkin, 0});
  stage.Run(60);
  EXPECT_LT(Norm(stage.Position(walker) - Vector3{-3, kSkin, 0}), 0.01);
}

TEST(Character, NeverSinksIntoClutter) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-1, 1);
  Stage stage;
  stage.AddStatic(GridMesh(24, 1, [](double x, double z) {
    return 0.5 * std::sin(x) * std::cos(z) +
           0.0008 * std::pow(x * x + z * z, 2);
  }));
  for (int i = 0; i < 40; ++i) {
    stage.AddStatic(
        i % 2 ? Geometry(Box{{0.8, 0.3, 0.5}}) : Cylinder{0.2, 0.6, 0.7},
        {.at = {6 * any(random), 1 + any(random), 6 * any(random)},
         .rotation = Turn({any(random), 1, any(random)}, 3 * any(random))});
  }
  const BodyId walker = AddWalker(stage, {0, 4, 0});
  const Shape foot = stage.ColliderOf(walker).shape;
  double travel = 0;
  for (int move = 0; move < 300; ++move) {
    const Vector3 start = stage.Position(walker);
    Steer(stage, walker,
          {.velocity = Vector3{any(random), 0, any(random)} * 9 - start * 0.5,
           .jump_speed = move % 3 ? 0.0 : 5,
           .crouch = move % 7 == 0});
    stage.Run(15, [&] {
      const auto hits = Must(
          stage.world.Query(Overlap{foot,
                                    {stage.Position(walker) + kAxisY * 0.5},
                                    1,
                                    {.exclude_kinematic = true}}));
      ASSERT_TRUE(hits.empty()) << move << " " << hits[0].distance;
    });
    travel += Norm(stage.Position(walker) - start);
  }
  EXPECT_GT(travel, 250);
}

TEST(Character, ClientPredictsTheSameFromAPoseAndAState) {
  std::array<Stage, 2> stages;
  BodyId walker{};
  for (Stage& stage : stages) {
    stage.AddFloor();
    AddRamp(stage, 0.4);
    walker = AddWalker(stage, {-1, 0, 0});
  }
  auto& [server, client] = stages;
  server.Run(3);
  Steer(server, walker, {.velocity = {3, 0, 1}, .jump_speed = 4});
  server.Run(20);
  Must(client.world.Teleport(walker, server[walker].pose));
  Must(client.world.SetCharacterState(walker, StateOf(server, walker)));
  server.Run(60);
  client.Run(60);
  EXPECT_LT(Norm(server.Position(walker) - client.Position(walker)), 1e-4);
}

}  // namespace

}  // namespace physd
