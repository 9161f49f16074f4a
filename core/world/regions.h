// Sorts the awake bodies and contacts into one region of space for each worker.
// Each worker gets the same part of every list, so what a worker wrote
// in one phase is still in its own cache in the next. No result depends on it.
#ifndef PHYSD_CORE_WORLD_REGIONS_H_
#define PHYSD_CORE_WORLD_REGIONS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/state/state.h"

namespace physd::internal {

class Regions {
 public:
  // Does nothing in most steps.
  void Update(State& state, int workers);

 private:
  struct Place {
    Packed3 position;
    uint32_t body;
  };

  void Divide(std::span<Place> places, int first_region, int count);
  void SortBodies(State& state, int count);
  void SortContacts(State& state, int count);

  std::vector<Place> places_;
  // By body.
  std::vector<uint8_t> of_body_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_WORLD_REGIONS_H_
