#include "clients/examples/arena.h"

#include <cmath>
#include <string>

namespace arena {

namespace {

namespace v1 = physd::v1;

constexpr double kHalfWidth = 24;
constexpr int kCrates = 100;

v1::Collider& AddBody(v1::Scene& scene, uint64_t id, v1::BodyType type,
                      const Point& place, const std::string& shape,
                      uint32_t layers) {
  v1::Body& body = *scene.add_bodies();
  body.set_id(id);
  body.set_type(type);
  Write(place, body.mutable_position());
  v1::Collider& collider = *body.add_colliders();
  collider.set_shape_name(shape);
  collider.mutable_filter()->set_layers(layers);
  return collider;
}

void AddLevel(v1::Scene& scene) {
  const auto add_slab = [&](const Point& place, const Point& size) {
    Write(size,
          AddBody(scene, 0, v1::BODY_TYPE_STATIC, place, "cube", kSolidLayer)
              .mutable_scale());
  };
  add_slab({0, -0.5, 0}, {2 * kHalfWidth, 1, 2 * kHalfWidth});
  for (const double side : {-kHalfWidth, kHalfWidth}) {
    add_slab({side, 3, 0}, {1, 6, 2 * kHalfWidth});
    add_slab({0, 3, side}, {2 * kHalfWidth, 6, 1});
  }
  for (int i = 0; i < kCrates; ++i) {
    const int row = i / 10;
    const Point place = {4.0 * (i % 10) - 18, 0.5, 4.0 * row - 16};
    AddBody(scene, 0, v1::BODY_TYPE_DYNAMIC, place, "cube", kSolidLayer)
        .set_density(20);
  }
}

void AddPlayer(v1::Scene& scene, int player) {
  const Point feet = SpawnPoint(player);
  AddBody(scene, PlayerId(player), v1::BODY_TYPE_KINEMATIC, feet, "player",
          kPlayerLayer)
      .mutable_position()
      ->set_y(0.9);
  scene.mutable_bodies()->rbegin()->mutable_character();
  for (int part = 0; part < kHitboxes; ++part) {
    const Point offset = HitboxOffset(part, 0);
    // With no mask it meets nothing, and only queries find it.
    AddBody(scene, HitboxId(player, part), v1::BODY_TYPE_KINEMATIC,
            {feet.x + offset.x, feet.y + offset.y, feet.z + offset.z}, "hitbox",
            kHitboxLayer)
        .mutable_filter()
        ->set_mask(0);
    scene.mutable_bodies()->rbegin()->mutable_attachment()->set_parent(
        PlayerId(player));
  }
}

}  // namespace

Point SpawnPoint(int player) {
  const int row = player / 8;
  return {4.0 * (player % 8) - 14, 0, 4.0 * row - 14};
}

// Three columns of five, the outer ones swinging.
Point HitboxOffset(int part, uint64_t tick) {
  const int side = part % 3 - 1;
  const int level = part / 3;
  const double swing = std::sin(0.15 * static_cast<double>(tick) + level);
  return {0.25 * side, 0.2 + 0.35 * level, 0.2 * side * swing};
}

v1::Scene BuildScene() {
  v1::Scene scene;
  scene.mutable_settings()->set_tick_rate_hz(kTickRate);
  scene.mutable_settings()->set_history_seconds(1);
  auto& shapes = *scene.mutable_shapes();
  Write({0.5, 0.5, 0.5}, shapes["cube"].mutable_box()->mutable_half_extents());
  shapes["hitbox"].mutable_sphere()->set_radius(0.12);
  shapes["player"].mutable_capsule()->set_radius(0.3);
  shapes["player"].mutable_capsule()->set_half_height(0.6);
  AddLevel(scene);
  for (int player = 0; player < kPlayers; ++player) AddPlayer(scene, player);
  return scene;
}

}  // namespace arena
