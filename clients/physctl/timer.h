#ifndef PHYSD_CLIENTS_PHYSCTL_TIMER_H_
#define PHYSD_CLIENTS_PHYSCTL_TIMER_H_

#include <thread>

#include "clients/physctl/interrupts.h"

namespace physd::physctl {

// Cancels the stream after a time, or when the thread is destroyed.
template <typename Stream>
std::jthread CancelAfter(double seconds, Stream& stream) {
  return std::jthread(
      [end = Now() + seconds, &stream](const std::stop_token& stop) {
        SleepUntil(end, stop);
        stream.Cancel();
      });
}

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_TIMER_H_
