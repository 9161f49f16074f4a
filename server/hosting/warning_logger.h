#ifndef PHYSD_SERVER_HOSTING_WARNING_LOGGER_H_
#define PHYSD_SERVER_HOSTING_WARNING_LOGGER_H_

#include <string>

#include "server/scheduling/services.h"
#include "server/sim/report.h"
#include "server/streaming/world_observer.h"

namespace physd::server {

// Tells the operator of a world's first few warnings, such as a lost body.
class WarningLogger final : public WorldObserver {
 public:
  WarningLogger(const WorldStatus& world, const Services& services)
      : world_(world), services_(services) {}

  void OnChanges(const Publication& publication) override {
    constexpr int kMostWarnings = 10;
    if (count_ == kMostWarnings) return;
    for (const std::string& warning : WarningsIn(publication.changes->events)) {
      const bool last = ++count_ == kMostWarnings;
      services_.Log(world_.name,
                    last
                        ? warning + " (further warnings are only in its events)"
                        : warning);
      if (last) return;
    }
  }

 private:
  const WorldStatus& world_;
  const Services& services_;
  int count_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_HOSTING_WARNING_LOGGER_H_
