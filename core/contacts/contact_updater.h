// The narrow phase of a step: brings every awake pair's manifolds up to date,
// wakes what they reach, and hands them to the solver by colour.
#ifndef PHYSD_CORE_CONTACTS_CONTACT_UPDATER_H_
#define PHYSD_CORE_CONTACTS_CONTACT_UPDATER_H_

#include <cstdint>
#include <vector>

#include "core/narrow_phase/collide.h"
#include "core/parallel/per_worker.h"
#include "core/parallel/team.h"
#include "core/solver/manifold_bins.h"
#include "core/state/state.h"

namespace physd::internal {

class ContactUpdater {
 public:
  void Run(State& state, Team& team);

  PerWorker<ManifoldBins>& bins() { return bins_; }
  // Contacts that were touching and have lost or gained a manifold.
  std::vector<uint32_t>& doubtful() { return doubtful_; }

 private:
  // What only the stepping thread may do for a contact.
  struct Notice {
    enum Kind : uint8_t { kApart, kAsleep, kChanged };
    bool operator<(const Notice& other) const {
      return contact < other.contact;
    }

    uint32_t contact;
    Kind kind;
    uint64_t spare_colors = 0;
  };
  struct Worker {
    Collision scratch;
    std::vector<Notice> notices;
  };

  void UpdateRange(State& state, size_t begin, size_t end, int worker);
  void Update(State& state, uint32_t index, int worker);
  void Retire(State& state);
  void Admit(State& state, const Notice& notice);

  PerWorker<Worker> workers_;
  PerWorker<ManifoldBins> bins_;
  std::vector<Notice> notices_;
  std::vector<uint32_t> doubtful_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_CONTACTS_CONTACT_UPDATER_H_
