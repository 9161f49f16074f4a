// Vehicles, water, fields, attachments, machines and terrain, all in motion at
// once.
#ifndef PHYSD_TESTS_CORE_THEME_PARK_H_
#define PHYSD_TESTS_CORE_THEME_PARK_H_

#include <vector>

#include "tests/core/actors.h"

namespace physd {

// Its numbers come from no function whose last bit could differ between C
// libraries.
class ThemePark {
 public:
  ThemePark(bool planar, int lanes)
      : stage({.planar = planar}), planar_(planar) {
    stage.AddStatic(Plane(), {.at = {0, -4, 0}});
    for (int lane = 0; lane < lanes; ++lane) {
      AddRoad(100.0 * lane, lane);
      AddHarbour(100.0 * lane + 50);
      AddMachines(100.0 * lane + 75);
    }
  }

  // Gives `world`, which may be a copy, the commands of its next tick.
  void Command(World& world) const {
    const uint64_t tick = world.tick();
    for (const BodyId car : cars_) {
      if (tick % 40 == 0)
        Must(world.SetVehicleInput(car, {.throttle = tick < 80 ? 0.6 : 0,
                                         .steer = tick == 40 ? 0.5 : 0,
                                         .brake = tick < 80 ? 0.0 : 1}));
    }
    if (tick == 10) Must(world.SetKinematicTarget(turret_, {{0, 1, 0}}, 25));
    if (tick == 20)
      Must(world.ApplyForce(raft_, {.force = {900, 0, 0},
                                    .point = {{-1, 0, 0}},
                                    .local = true,
                                    .ticks = 30}));
    if (tick == 50)
      Must(world.ApplyBlast({.center = {52, 1, 0},
                             .radius = 2,
                             .falloff = 5,
                             .impulse_per_area = 200}));
    if (tick == 60 && !planar_)
      Must(world.EditHeightField(
          terrain_,
          {{8, 8, 2, 2}, {0.2F, 0.3F, 0.1F, 0.2F}, {1, 1, 1, kHole}}));
  }

  void Play(World& world, int ticks, Executor* executor = nullptr) const {
    for (int i = 0; i < ticks; ++i) {
      Command(world);
      world.Step(executor);
    }
  }

  Stage stage;

 private:
  void AddRoad(double x, int lane) {
    const Geometry ground =
        planar_ ? Geometry(Polyline{
                      {{0, 0}, {8, 0}, {12, 0.2}, {24, 0}}, false, {0, 1, 0}})
                : HeightField{25, 25, std::vector<float>(625)};
    terrain_ =
        stage
            .ColliderOf(stage.AddStatic(
                ground, {.at = {x, 0, 0},
                         .collider = {{.materials = {{}, {"ice", 0.1}}}}}))
            .id;
    const double z = planar_ ? 0 : 4;
    VehicleSettings settings = CarWheels(planar_);
    settings.cast_wheel_shapes = lane % 2 == 0;
    if (lane % 3 == 1) settings.tracks.emplace();
    stage.Add(Box{{3, 0.05, 3}, 0.02},
              {.at = {x + 6, 0.05, z}, .properties = Weighing(300)});
    cars_.push_back(AddCar(stage, settings, {.at = {x + 6, 0.7, z}}));
    turret_ = stage.AddKinematic(
        Sphere{0.2}, {.at = {x + 6, 1.2, z},
                      .properties = {.attachment = {{cars_.back()}}}});
    AddPerson(stage, {x + (planar_ ? 10 : 6), 0.2, 2 * z});
  }

  void AddHarbour(double x) {
    AddPond(stage, {}, {10, 2, 10}, x);
    stage.AddStatic(Sphere{3},
                    {.at = {x - 5, 3, 0},
                     .collider = {{.sensor = true,
                                   .field = {{.radial_acceleration = 2,
                                              .air = {{.wind = kAxisX}}}}}}});
    raft_ = stage.Add(Box{{1.5, 0.25, 1.5}}, OfDensity(400, {x, 0.1, 0}));
    AddPerson(stage, {x + 0.3, 0.6, 0});
    AddPerson(stage, {x + 5, 0, 0});
    stage.Add(Capsule{0.3, 0.4}, {.at = {x - 5, 4, 0},
                                  .spin = kAxisZ,
                                  .properties = {.max_linear_speed = 3},
                                  .collider = {{.density = 300}}});
  }

  void AddMachines(double x) {
    std::vector<BodyId> parts;
    for (int i = 0; i < 5; ++i)
      parts.push_back(stage.Add(
          kCube, {.at = {x + i, 0, 0},
                  .spin = kAxisZ,
                  .properties = {.mass = {.mass = 1.0 + i}, .group = 1}}));
    for (const int i : {0, 1})
      stage.Join({.body_b = parts[i],
                  .frame_a = {{x + i, 0, 0}},
                  .kind = RevoluteJoint{{.motor = {{0, 0.2}}}}});
    stage.Join({.body_a = parts[0], .body_b = parts[1], .kind = GearJoint{2}});
    stage.Join({.body_a = parts[2],
                .body_b = parts[3],
                .kind = PulleyJoint{{x + 2, 5, 0}, {x + 3, 5, 0}}});
    stage.Join({.body_b = parts[4],
                .frame_a = {{x + 4.5, 0, 0}},
                .frame_b = {{0.5, 0, 0}},
                .kind = SphericalJoint(),
                .drive = {{.target = {0, 0, 0.6, 0.8}}}});
  }

  bool planar_;
  std::vector<BodyId> cars_;
  BodyId turret_{};
  BodyId raft_{};
  ColliderId terrain_{};
};

}  // namespace physd

#endif  // PHYSD_TESTS_CORE_THEME_PARK_H_
