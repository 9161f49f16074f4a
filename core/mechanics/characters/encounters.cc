#include "core/mechanics/characters/encounters.h"

#include <algorithm>

namespace physd::internal {

void Encounters::DropParted(const Surroundings& surroundings) {
  std::erase_if(character_.contacts, [&](const CharacterContact& contact) {
    const auto& obstacles = surroundings.obstacles();
    const auto obstacle = std::ranges::find(
        obstacles, contact.collider,
        [&](const Obstacle& one) { return state_.colliders[one.collider].id; });
    return obstacle == obstacles.end() ||
           !surroundings.SweepAgainst(
               {&*obstacle, 1}, Vec3(0),
               ToFloat(contact.normal) * (-2 * surroundings.skin()));
  });
}

// One mesh may be several walls.
bool Encounters::Add(uint32_t collider, Vec3 normal, float approach_speed) {
  const Collider& other = state_.colliders[collider];
  const CharacterContact contact = {state_.bodies[other.body].id, other.id,
                                    ToPublic(normal)};
  const auto known = std::ranges::find_if(
      character_.contacts, [&](const CharacterContact& old) {
        return old.collider == other.id &&
               dot(ToFloat(old.normal), normal) > kGentleCosine;
      });
  if (known != character_.contacts.end()) *known = contact;
  if (known != character_.contacts.end() ||
      character_.contacts.size() >= kMostCharacterContacts)
    return false;
  character_.contacts.push_back(contact);
  state_.events.emplace_back(CharacterHit{state_.bodies[body_].id, contact,
                                          std::max(0.0F, approach_speed)});
  return true;
}

}  // namespace physd::internal
