#include "clients/physctl/preview/matching.h"

#include <map>
#include <string_view>
#include <tuple>

namespace physd::physctl::preview {
namespace {

// The traits that must be equal, besides the path.
struct Round {
  bool place = false;
  bool content = false;
  bool id = false;
};

constexpr Round kRounds[] = {{.place = true, .content = true, .id = true},
                             {.place = true, .content = true},
                             {.place = true},
                             {.content = true},
                             {.id = true},
                             {}};

using Key = std::tuple<uint64_t, std::string_view, std::string_view, uint64_t>;

Key KeyOf(const Traits& traits, const Round& round) {
  return {traits.path, round.place ? traits.place : std::string_view(),
          round.content ? traits.content : std::string_view(),
          round.id ? traits.file_id : 0};
}

}  // namespace

std::vector<std::optional<size_t>> Match(std::span<const Traits> before,
                                         std::span<const Traits> after) {
  std::vector<std::optional<size_t>> matches(after.size());
  std::vector<bool> taken(before.size());
  for (const Round& round : kRounds) {
    // Equal keys stay in the order in which they were put in.
    std::multimap<Key, size_t> waiting;
    for (size_t i = 0; i < before.size(); ++i) {
      if (!taken[i]) waiting.emplace(KeyOf(before[i], round), i);
    }
    for (size_t i = 0; i < after.size(); ++i) {
      if (matches[i]) continue;
      const Key key = KeyOf(after[i], round);
      const auto first = waiting.lower_bound(key);
      if (first == waiting.end() || first->first != key) continue;
      matches[i] = first->second;
      taken[first->second] = true;
      waiting.erase(first);
    }
  }
  return matches;
}

}  // namespace physd::physctl::preview
