#ifndef PHYSD_CLIENTS_PHYSCTL_BASE_INTERRUPTS_H_
#define PHYSD_CLIENTS_PHYSCTL_BASE_INTERRUPTS_H_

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

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_BASE_INTERRUPTS_H_
