// One floor, with a strip of ice and a hole that exist only in a contact
// filter.
#include <cstdio>

#include "physd/world.h"

int main() {
  physd::World world = physd::World::Create().value();
  const physd::Shape floor = physd::Shape::Create(physd::Plane()).value();
  const physd::Shape puck =
      physd::Shape::Create(physd::Box{{0.2, 0.1, 0.2}}).value();
  world
      .AddBody({.properties = {.type = physd::BodyType::kStatic},
                .colliders = {{.shape = floor}}})
      .value();
  const auto slide_at = [&](double z) {
    return world
        .AddBody({.pose = {{0, 0.1, z}},
                  .linear_velocity = {3, 0, 0},
                  .colliders = {{.shape = puck}}})
        .value();
  };
  const physd::BodyId on_wood = slide_at(-1);
  const physd::BodyId on_ice = slide_at(1);

  world.SetHooks({.contact_filter = [](physd::PendingContact& contact) {
    if (contact.point.z > 0) contact.friction = contact.static_friction = 0;
    return contact.point.x < 5;
  }});

  for (int tick = 0; tick < 180; ++tick) world.Step();
  const physd::Vector3 stopped = world.GetState(on_wood)->pose.position;
  const physd::Vector3 fallen = world.GetState(on_ice)->pose.position;
  std::printf("One puck stopped at x = %.2f; the other fell to y = %.2f.\n",
              stopped.x, fallen.y);
  return stopped.x < 1 && stopped.y > 0 && fallen.y < -1 ? 0 : 1;
}
