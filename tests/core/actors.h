// A car, a person and a pond, for tests of what games have.
#ifndef PHYSD_TESTS_CORE_ACTORS_H_
#define PHYSD_TESTS_CORE_ACTORS_H_

#include "tests/core/measures.h"

namespace physd {

// 1,500 kg, with a wheelbase of 2.7 m and a track of 1.6 m. At rest on y = 0
// its centre of mass, which is its origin, is 0.5 m high. In a planar world it
// has two wheels.
inline VehicleSettings CarWheels(bool planar = false) {
  VehicleSettings car;
  for (const double ahead : {1.35, -1.35}) {
    if (planar) car.wheels.push_back({.position = {ahead, -0.31, 0}});
    for (int i = 0; i < 2 && !planar; ++i)
      car.wheels.push_back({.position = {i == 0 ? 0.8 : -0.8, -0.31, ahead}});
  }
  return car;
}

inline BodyId AddCar(Stage& stage, const VehicleSettings& vehicle,
                     Prop prop = {.at = {0, 0.5, 0}}) {
  prop.properties.mass.mass = 1500;
  prop.properties.vehicle = vehicle;
  return stage.Add(
      stage.world.settings().planar ? Box{{2, 0.25, 0.9}} : Box{{0.9, 0.25, 2}},
      prop);
}

// 1.8 m tall, with its origin at its feet.
inline BodyId AddPerson(Stage& stage, const Vector3& at,
                        const CharacterSettings& settings = {}) {
  return Must(stage.world.AddBody(
      {.pose = {at},
       .properties = {.type = BodyType::kKinematic, .character = settings},
       .colliders = {
           {.shape = stage.Make(Capsule{0.3, 0.6}), .pose = {{0, 0.9, 0}}}}}));
}

// Its surface is y = 0.
inline BodyId AddPond(Stage& stage, const Water& water = {},
                      const Vector3& half = {50, 10, 50}, double x = 0) {
  return stage.AddStatic(
      Box{half},
      {.at = {x, -half.y, 0}, .collider = {{.sensor = true, .water = water}}});
}

inline Prop OfDensity(double density, const Vector3& at,
                      const Quaternion& rotation = {}) {
  return {.at = at, .rotation = rotation, .collider = {{.density = density}}};
}

template <typename Change>
void ChangeBody(Stage& stage, BodyId body, Change change) {
  BodyProperties properties = Must(stage.world.GetProperties(body));
  change(properties);
  Must(stage.world.SetProperties(body, properties));
}

}  // namespace physd

#endif  // PHYSD_TESTS_CORE_ACTORS_H_
