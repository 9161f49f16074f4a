// The level, the players' bodies, and the ids and layers that they have.
#ifndef PHYSD_CLIENTS_EXAMPLES_ARENA_H_
#define PHYSD_CLIENTS_EXAMPLES_ARENA_H_

#include <cstdint>

#include "physd/v1/scene.pb.h"

namespace arena {

inline constexpr int kPlayers = 64;
inline constexpr int kHitboxes = 15;
inline constexpr int kTickRate = 60;

inline constexpr uint32_t kSolidLayer = 1;
inline constexpr uint32_t kPlayerLayer = 2;
inline constexpr uint32_t kHitboxLayer = 4;

struct Point {
  double x = 0;
  double y = 0;
  double z = 0;
};

inline void Write(const Point& point, physd::v1::Vector3* vector) {
  vector->set_x(point.x);
  vector->set_y(point.y);
  vector->set_z(point.z);
}

inline uint64_t PlayerId(int player) { return 1 + player; }
inline uint64_t HitboxId(int player, int part) {
  return 1000 + player * kHitboxes + part;
}
// The player whose hitbox this is, or -1.
inline int OwnerOf(uint64_t body) {
  return body >= HitboxId(0, 0) && body < HitboxId(kPlayers, 0)
             ? static_cast<int>(body - HitboxId(0, 0)) / kHitboxes
             : -1;
}

Point SpawnPoint(int player);
// Where the animation has a hitbox, from its player's feet.
Point HitboxOffset(int part, uint64_t tick);
// The others keep their offsets.
inline bool Swings(int part) { return part % 3 != 1; }

physd::v1::Scene BuildScene();

}  // namespace arena

#endif  // PHYSD_CLIENTS_EXAMPLES_ARENA_H_
