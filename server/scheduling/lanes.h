#ifndef PHYSD_SERVER_SCHEDULING_LANES_H_
#define PHYSD_SERVER_SCHEDULING_LANES_H_

#include <array>
#include <cstddef>

#include "server/scheduling/scheduler.h"
#include "server/scheduling/work_class.h"

namespace physd::server {

// The daemon's threads, apart from those of its ports and its store.
class Lanes {
 public:
  // Each lane has so many, and a niceness.
  explicit Lanes(int threads)
      : lanes_{{{threads, 0, "real-time"},
                {threads, 10, "long-ticks"},
                {threads, 10, "jobs"},
                {threads, 15, "bulk"},
                {threads, 15, "overrun"}}} {}
  ~Lanes() { Stop(); }

  Scheduler& operator[](Lane lane) { return lanes_[static_cast<size_t>(lane)]; }

  // For the calls that describe the daemon. It never steps a world, so they are
  // answered however busy the lanes are.
  Scheduler& status() { return status_; }

  // Each one's tasks use the others.
  void Stop() {
    status_.Stop();
    for (Scheduler& lane : lanes_) lane.Stop();
  }

 private:
  std::array<Scheduler, kLanes.size()> lanes_;
  Scheduler status_{1, 0, "status"};
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SCHEDULING_LANES_H_
