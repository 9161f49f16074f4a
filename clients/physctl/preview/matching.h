#ifndef PHYSD_CLIENTS_PHYSCTL_PREVIEW_MATCHING_H_
#define PHYSD_CLIENTS_PHYSCTL_PREVIEW_MATCHING_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace physd::physctl::preview {

// What tells a body, collider or joint from others of its kind in a file.
struct Traits {
  // Stands for the names of its node and all above it.
  uint64_t path = 0;
  // Its pose or, for a joint, its bodies.
  std::string place;
  // All else but ids.
  std::string content;
  // 0 if the file gives none.
  uint64_t file_id = 0;
};

// For each of `after`, the index of its earlier self in `before`. Only equal
// paths match. Among those it pairs the unchanged first, then those in the same
// place, then those with the same content, then the same id, and the rest in
// order.
std::vector<std::optional<size_t>> Match(std::span<const Traits> before,
                                         std::span<const Traits> after);

}  // namespace physd::physctl::preview

#endif  // PHYSD_CLIENTS_PHYSCTL_PREVIEW_MATCHING_H_
