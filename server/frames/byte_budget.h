// A priority accumulator, after Glenn Fiedler's "State Synchronization". Each
// body that has moved gains priority until its pose is sent, so none waits for
// ever.
#ifndef PHYSD_SERVER_FRAMES_BYTE_BUDGET_H_
#define PHYSD_SERVER_FRAMES_BYTE_BUDGET_H_

#include <cstddef>
#include <map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "physd/v1/stream.pb.h"
#include "server/frames/interest_filter.h"
#include "server/sim/changes.h"

namespace physd::server {

class ByteBudget {
 public:
  // The bytes of the frame that these changes would make.
  using Measure = absl::FunctionRef<size_t(const Changes&)>;

  // Both must outlive it.
  ByteBudget(const World& world, const v1::WatchWorldsRequest& options)
      : world_(world), options_(options) {}

  bool has_waiting() const { return !waiting_.empty(); }

  // Takes the poses and states out of a tick's changes, which `filter` has just
  // followed.
  Changes PutOff(Changes changes, const InterestFilter* filter);
  // Gives back as many as fit.
  void Fill(const InterestFilter* filter, Measure measure, Changes& changes);
  // Gives back all.
  void Drain(Changes& changes);
  // Adds them, but goes on waiting.
  void ListWaiting(Changes& changes) const;

 private:
  struct Waiting {
    double priority = 0;
    bool moved = false;
    // A bit for each ComponentKind.
    uint32_t states = 0;
  };

  static void AddTo(Changes& changes, BodyId id, const Waiting& waiting);
  // From 1 at the region's edge to 4 in its middle.
  double WeightOf(BodyId id) const;
  // Raises the priorities, and returns the bodies from the highest down.
  std::vector<BodyId> Rank();

  const World& world_;
  const v1::WatchWorldsRequest& options_;
  std::map<BodyId, Waiting> waiting_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FRAMES_BYTE_BUDGET_H_
