#ifndef PHYSD_CLIENTS_PHYSCTL_INTERRUPTS_H_
#define PHYSD_CLIENTS_PHYSCTL_INTERRUPTS_H_

#include <stop_token>

namespace physd::physctl {

// While it lives, a signal that would end physctl is only noted, so that a
// command can clean up. Its destructor then lets the signal act. A second
// signal acts at once.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();
};

bool Interrupted();

// Seconds on the steady clock.
double Now();
// Returns false, early, on an interrupt or a stop.
bool SleepUntil(double time, const std::stop_token& stop = {});

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_INTERRUPTS_H_
