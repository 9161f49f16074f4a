// Vehicles, against the mechanics of a car.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "gtest/gtest.h"
#include "physd/errors.h"
#include "physd/validation.h"
#include "tests/core/actors.h"
#include "tests/core/measures.h"
#include "tests/core/random_shapes.h"

namespace physd {
namespace {

// The tick rate, and whether the wheels' shapes are cast.
class Cars : public testing::TestWithParam<std::tuple<int, bool>> {
 protected:
  Cars() { settings.cast_wheel_shapes = std::get<1>(GetParam()); }

  BodyId AddRoad(double friction, const Quaternion& rotation = {}) {
    return stage.AddStatic(Box{{5000, 1, 5000}},
                           {.at = Turned(rotation, {0, -1, 0}),
                            .rotation = rotation,
                            .collider = {{.friction = friction}}});
  }
  void Start(double speed = 0) {
    car = AddCar(stage, settings,
                 {.at = {0, 0.5, 0}, .velocity = kAxisZ * speed});
  }
  void Drive(const VehicleInput& input) {
    Must(stage.world.SetVehicleInput(car, input));
  }
  void Wait(double seconds, const std::function<void()>& after = {}) {
    stage.Run(static_cast<int>(seconds * rate), after);
  }
  VehicleState Now() const { return Must(stage.world.GetVehicleState(car)); }
  double Speed() const { return Norm(stage.Velocity(car)); }
  double Upright() const { return Turned(stage[car].pose.rotation, kAxisY).y; }

  const int rate = std::get<0>(GetParam());
  Stage stage{{.tick_rate_hz = 1.0 * rate}};
  VehicleSettings settings = CarWheels();
  BodyId car{};
};

TEST_P(Cars, SagByGravityOverTheSquareOfTheirFrequencyAndSleep) {
  const BodyId road = AddRoad(1);
  car = AddCar(stage, settings,
               {.at = {0, 1.5, 0},
                .properties = {.mass = {.center_of_mass = {{0.1, 0, 0.4}}}}});
  Wait(5);
  EXPECT_TRUE(stage.world.idle());
  double load = 0;
  for (const WheelState& wheel : Now().wheels) {
    EXPECT_NEAR(wheel.compression, 0.1104, 0.0022);
    EXPECT_EQ(wheel.ground_body, road);
    load += wheel.load;
  }
  EXPECT_NEAR(load, 1500 * kGravity, 150);
}

TEST_P(Cars, SlideToAStopInTheDistanceThatFrictionGives) {
  settings.disable_anti_lock_brakes = true;
  for (WheelSettings& wheel : settings.wheels) wheel.brake_torque = 1e4;
  for (const double friction : {1.0, 0.5}) {
    const BodyId road = AddRoad(friction);
    Start(100 / 3.6);
    Drive({.brake = 1});
    Wait(8);
    const double expected = std::pow(100 / 3.6, 2) / (2 * friction * kGravity);
    EXPECT_NEAR(stage.Position(car).z, expected, 0.03 * expected);
    Must(stage.world.RemoveBody(car));
    Must(stage.world.RemoveBody(road));
  }
}

TEST_P(Cars, StopSoonerWithAntiLockBrakes) {
  AddRoad(0.5);
  Start(100 / 3.6);
  Drive({.brake = 1});
  Wait(8);
  EXPECT_NEAR(stage.Position(car).z, 78.7 / 1.2, 2);
}

TEST_P(Cars, TurnAboutOnePointAtLowSpeed) {
  AddRoad(1);
  settings.max_steer_angle = 20 * kHalfTurn / 180;
  Start();
  Wait(6, [&] { Drive({.throttle = Speed() < 1.5 ? 0.05 : 0, .steer = 1}); });
  const Vector3 rear =
      stage.Velocity(car) +
      Cross(stage.Spin(car), Turned(stage[car].pose.rotation, {0, 0, -1.35}));
  EXPECT_NEAR(Norm(rear) / -stage.Spin(car).y, 7.42, 0.15);
  EXPECT_NEAR(Now().wheels[1].steer_angle * 180 / kHalfTurn, 22.2, 0.1);
  EXPECT_NEAR(Now().wheels[0].steer_angle * 180 / kHalfTurn, 18.2, 0.1);
}

TEST_P(Cars, HoldASkidPadUpToTheGripOfTheirTyresAndNoMore) {
  AddRoad(1 / 1.2);
  Start(15);
  double most = 0;
  Vector3 before = stage.Velocity(car);
  Drive({.throttle = 0.3, .steer = 0.1});
  Wait(20, [&] {
    most = std::max(most,
                    Norm(Cross(before, stage.Velocity(car))) / Speed() * rate);
    before = stage.Velocity(car);
  });
  EXPECT_LT(std::sqrt(50 * most), 22.15 * 1.01);
  EXPECT_GT(std::sqrt(50 * most), 20);
  EXPECT_GT(Upright(), 0.95);
}

TEST_P(Cars, MoveLoadToTheFrontWhenTheyBrake) {
  AddRoad(0.8);
  settings.disable_anti_lock_brakes = true;
  for (WheelSettings& wheel : settings.wheels) wheel.brake_torque = 1e4;
  Start(40);
  Drive({.brake = 1});
  Wait(3);
  EXPECT_NEAR(Now().wheels[0].load + Now().wheels[1].load - 1500 * kGravity / 2,
              2180, 109);
}

TEST_P(Cars, ReachTheSpeedThatTheirGearAllows) {
  AddRoad(1);
  Start();
  Drive({.throttle = 1, .gear = 1});
  Wait(8);
  EXPECT_NEAR(Speed(), 20.7, 0.1);
  EXPECT_NEAR(Now().engine_rpm, 6000, 10);
}

TEST_P(Cars, ParkOnASlopeWithoutCreeping) {
  for (const Vector3& axis : {kAxisX, kAxisZ}) {
    const Quaternion slope = Turn(axis, 20 * kHalfTurn / 180);
    const BodyId road = AddRoad(0.6, slope);
    car = AddCar(stage, settings,
                 {.at = Turned(slope, {0, 0.5, 0}), .rotation = slope});
    Drive({.brake = 1});
    Wait(5);
    EXPECT_TRUE(stage[car].sleeping);
    ChangeBody(stage, car,
               [](BodyProperties& body) { body.disable_sleeping = true; });
    Wait(3);
    const Vector3 parked = stage.Position(car);
    Wait(60);
    EXPECT_LT(Norm(stage.Position(car) - parked), 0.001);
    Must(stage.world.RemoveBody(car));
    Must(stage.world.RemoveBody(road));
  }
}

TEST_P(Cars, DriveWellWithNothingButAChassisAndWheels) {
  stage.AddStatic(GridMesh(40, 50));
  car = stage.Add(Box{{0.9, 0.3, 2}}, {.at = {0, 0.6, 0},
                                       .properties = {.vehicle = settings},
                                       .collider = {{}}});
  Drive({.throttle = 1});
  Wait(7);
  EXPECT_GT(stage.Velocity(car).z, 100 / 3.6);
  EXPECT_GT(Now().gear, 1);
  EXPECT_NEAR(stage.Position(car).x, 0, 0.5);
  for (const double steer : {1, -1, 1, 0}) {
    Drive({.throttle = 1, .steer = steer});
    Wait(2, [&] { ASSERT_GT(Upright(), 0.95); });
  }
  EXPECT_GT(Dot(stage.Velocity(car), Turned(stage[car].pose.rotation, kAxisZ)),
            0.99 * Speed());
  Drive({.throttle = -1});
  Wait(12);
  EXPECT_LT(Dot(stage.Velocity(car), Turned(stage[car].pose.rotation, kAxisZ)),
            -5);
  Drive({});
  Wait(60);
  EXPECT_TRUE(stage.world.idle());
}

TEST_P(Cars, PushBackOnWhatTheyDriveOn) {
  const BodyId deck = stage.Add(
      Box{{5, 0.5, 50}},
      {.at = {0, -0.5, 0},
       .properties = {.mass = {.mass = 3000},
                      .locked_axes = {false, true, false, true, true, true}}});
  Start();
  Drive({.throttle = 0.5});
  Wait(2);
  EXPECT_GT(stage.Velocity(car).z, 4);
  EXPECT_NEAR(stage.Velocity(deck).z, -stage.Velocity(car).z / 2, 0.01);
}

TEST_P(Cars, WakeWhenTheirGroundGoesOrMoves) {
  AddRoad(1);
  const BodyId lift = stage.AddKinematic(Box{{3, 0.5, 3}}, {.at = {0, 0.5, 0}});
  car = AddCar(stage, settings, {.at = {0, 1.5, 0}});
  Drive({.brake = 1});
  Wait(3);
  ASSERT_TRUE(stage.world.idle());
  Must(stage.world.SetKinematicTarget(lift, {{0, 1.5, 2}}, 2 * rate));
  Wait(6);
  EXPECT_LT(Norm(stage.Position(car) - Vector3{0, 2.5, 2}), 0.1);
  ASSERT_TRUE(stage.world.idle());
  Must(stage.world.RemoveBody(lift));
  EXPECT_FALSE(stage.world.idle());
  Wait(4);
  EXPECT_NEAR(stage.Position(car).y, 0.5, 0.01);
}

TEST_P(Cars, TurnOnTheSpotOnTracks) {
  AddRoad(0.6);
  settings.tracks.emplace();
  Start();
  Drive({.steer = 1});
  Wait(3);
  EXPECT_LT(stage.Spin(car).y, -0.2);
  EXPECT_LT(Speed(), 0.05);
  EXPECT_NEAR(0.3 * (Now().wheels[0].spin - Now().wheels[1].spin), 1.5 * 1.6,
              0.05);
  EXPECT_EQ(Now().wheels[0].spin, Now().wheels[2].spin);
  Drive({.throttle = 1});
  Wait(4);
  EXPECT_GT(Speed(), 10);
  EXPECT_NEAR(stage.Spin(car).y, 0, 0.02);
}

// With an open differential, the wheels on ice take the engine to its top
// speed.
TEST_P(Cars, PullAwayFromIceOnOneSideWithLockedDifferentials) {
  stage.AddStatic(Box{{50, 1, 500}},
                  {.at = {50, -1, 0}, .collider = {{.friction = 0}}});
  stage.AddStatic(Box{{50, 1, 500}},
                  {.at = {-50, -1, 0}, .collider = {{.friction = 1}}});
  settings.disable_traction_control = true;
  std::vector<double> speeds;
  for (const double ratio : {1, 1000}) {
    settings.limited_slip_ratio = ratio;
    car = AddCar(stage, settings,
                 {.at = {0, 0.5, 0},
                  .properties = {.locked_axes = {.angular_y = true}}});
    Drive({.throttle = 0.4});
    Wait(2);
    speeds.push_back(Speed());
    Must(stage.world.RemoveBody(car));
  }
  EXPECT_GT(speeds[0], 4);
  EXPECT_LT(speeds[1], 0.3 * speeds[0]);
}

TEST_P(Cars, RollLessWithAntiRollBars) {
  AddRoad(1);
  std::vector<double> rolls;
  for (const double bar : {0.0, 1.0}) {
    for (WheelSettings& wheel : settings.wheels) wheel.anti_roll = bar;
    car = AddCar(stage, settings,
                 {.at = {0, 0.5, 0}, .properties = {.torque = {0, 0, 2000}}});
    Wait(4);
    rolls.push_back(AngleAboutZ(stage[car].pose.rotation));
    Must(stage.world.RemoveBody(car));
  }
  EXPECT_NEAR(rolls[0] / rolls[1], 3, 0.3);
}

INSTANTIATE_TEST_SUITE_P(Rates, Cars,
                         testing::Values(std::tuple(60, false),
                                         std::tuple(30, false),
                                         std::tuple(60, true)));

TEST(Vehicles, RollOverAGapThatARayFallsInto) {
  for (const bool shapes : {false, true}) {
    Stage stage;
    for (const double z : {-50.05, 50.05})
      stage.AddStatic(Box{{50, 1, 50}}, {.at = {0, -1, z}});
    VehicleSettings settings = CarWheels();
    settings.cast_wheel_shapes = shapes;
    const BodyId car = AddCar(stage, settings, {.at = {0, 0.5, -1.35}});
    stage.Run(1);
    EXPECT_EQ(Must(stage.world.GetVehicleState(car)).wheels[0].load > 3000,
              shapes);
  }
}

TEST(Vehicles, CastTheirWheelsOnAMeshAsTheGeneralCastDoes) {
  RandomShapes random(1, /*planar=*/false);
  for (const double cell : {0.07, 0.3, 2.0}) {
    Stage stage({.gravity = {0, 0, 0}});
    stage.AddStatic(GridMesh(30, cell,
                             [&](double, double) {
                               return random.Between(0,
                                                     0.2 * std::min(cell, 0.5));
                             }),
                    {.rotation = Turn(kAxisY, 1)});
    const BodyId car = Must(stage.world.AddBody(
        {.properties = {.mass = {.mass = 1},
                        .locked_axes = {true, true, true, true, true, true},
                        .vehicle = {{.wheels = {{.travel = 0.8}},
                                     .cast_wheel_shapes = true}}}}));
    for (int i = 0; i < 100; ++i) {
      const Pose pose = {
          {random.Between(-0.5, 0.5), 0.1, random.Between(-0.5, 0.5)},
          Turn({random.Between(-0.1, 0.1), 1, random.Between(-0.1, 0.1)},
               random.Between(0, 6))};
      Must(stage.world.Teleport(car, pose));
      stage.Run(1);
      const Vector3 up = Turned(pose.rotation, kAxisY);
      const Vector3 axle = Turned(pose.rotation, kAxisX);
      const ShapeCast cast = {
          .shape = stage.Make(Cylinder{0.3, 0.3, 0.1}),
          .pose = {pose.position + up * 0.8,
                   Turn(Cross(kAxisY, axle), std::acos(axle.y))},
          .direction = up * -1};
      EXPECT_NEAR(Must(stage.world.GetVehicleState(car)).wheels[0].compression,
                  0.8 - Must(stage.world.Query(cast)).at(0).distance, 0.001);
    }
  }
}

TEST(Vehicles, DriveInAPlanarWorldOfPixels) {
  Stage stage({.gravity = {0, -981, 0}, .length_unit = 100, .planar = true});
  stage.AddStatic(Polyline{{{-1e4, 0}, {1e3, 0}, {3e3, 300}, {1e5, 300}}});
  const VehicleSettings bike = {.wheels = {{{135, -31, 0}}, {{-135, -31, 0}}}};
  const BodyId car = stage.Add(
      Box{{150, 20, 0}}, {.at = {0, 50, 0}, .properties = {.vehicle = bike}});
  stage.Run(120);
  EXPECT_NEAR(stage.Position(car).y, 50, 0.5);
  Must(stage.world.SetVehicleInput(car, {.throttle = 1}));
  stage.Run(420);
  EXPECT_GT(stage.Velocity(car).x, 2000);
  EXPECT_NEAR(stage.Position(car).y, 350, 5);
}

TEST(Vehicles, NameTheFieldThatIsWrong) {
  VehicleSettings car = CarWheels();
  car.wheels[2].side_grip = {{0.2, 1}, {0.1, 1}};
  EXPECT_EQ(FieldOf(Validate(BodyProperties{.vehicle = car})),
            "vehicle.wheels[2].side_grip[1].x");
  EXPECT_EQ(FieldOf(Validate(BodyProperties{.vehicle = {{}}})),
            "vehicle.wheels");
  EXPECT_EQ(FieldOf(Validate(VehicleInput{.steer = 2})), "steer");
}

}  // namespace

}  // namespace physd
