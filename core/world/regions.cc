#include "core/world/regions.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace physd::internal {

namespace {

constexpr uint64_t kStepsBetweenSorts = 16;

// Sorts by region in place (McIlroy's American flag sort), and calls
// moved(position) only for the items that had to move.
template <typename Item, typename RegionOf, typename Moved>
void SortByRegion(std::span<Item> items, int count, RegionOf region_of,
                  Moved moved) {
  std::vector<size_t> next(count + 1);
  for (const Item& item : items) ++next[region_of(item) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  const std::vector<size_t> ends(next.begin() + 1, next.end());
  for (int region = 0; region < count; ++region) {
    for (size_t& here = next[region]; here < ends[region]; ++here) {
      if (region_of(items[here]) == region) continue;
      for (int home = 0; (home = region_of(items[here])) != region;) {
        while (region_of(items[next[home]]) == home) ++next[home];
        std::swap(items[here], items[next[home]]);
        moved(next[home]++);
      }
      moved(here);
    }
  }
}

}  // namespace

void Regions::Divide(std::span<Place> places, int first_region, int count) {
  if (count == 1) {
    for (const Place& place : places) of_body_[place.body] = first_region;
    return;
  }
  Bounds bounds;
  for (const Place& place : places) bounds.Add(Vec3(place.position));
  const int axis = LargestAxis(bounds.half_extents());
  const size_t cut = places.size() * (count / 2) / count;
  std::ranges::nth_element(
      places, places.begin() + static_cast<ptrdiff_t>(cut), {},
      [axis](const Place& place) { return Vec3(place.position)[axis]; });
  Divide(places.first(cut), first_region, count / 2);
  Divide(places.subspan(cut), first_region + count / 2, count - count / 2);
}

// Contacts gather at the bottom of a pile, so cuts run along gravity if they
// can.
void Regions::SortBodies(State& state, int count) {
  const std::span awake = std::span(state.awake_bodies).subspan(1);
  const Vec3 down = NormalizeOr(state.tuning.gravity, Vec3(0));
  places_.clear();
  for (const uint32_t index : awake) {
    const Vec3 offset =
        state.bodies[index].center - state.bodies[awake[0]].center;
    places_.push_back({offset - down * (0.9F * dot(offset, down)), index});
  }
  of_body_.resize(state.bodies.end());
  Divide(places_, 0, count);
  SortByRegion(
      awake, count, [&](uint32_t body) { return of_body_[body]; },
      [&](size_t position) {
        Body& body = state.bodies[awake[position]];
        body.slot = position + 1;
        state.joints_changed |= body.jointed;
      });
}

void Regions::SortContacts(State& state, int count) {
  const std::span contacts(state.awake_contacts);
  SortByRegion(
      contacts, count,
      [&](const AwakeContact& awake) {
        return std::min<int>(of_body_[awake.body_b], count - 1);
      },
      [&](size_t position) {
        state.contacts[contacts[position].contact].awake_position = position;
      });
}

void Regions::Update(State& state, int workers) {
  if (workers == 1 || state.tick % kStepsBetweenSorts != 1) return;
  SortBodies(state, workers);
  SortContacts(state, workers);
}

}  // namespace physd::internal
