#include "clients/physctl/base/interrupts.h"

#include <atomic>
#include <csignal>
#include <iostream>

namespace physd::physctl {
namespace {

constexpr int kSignals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

std::atomic<int> caught_signal = 0;

void NoteSignal(int number) {
  caught_signal = number;
  // Each further write to a closed pipe raises that one again.
  if (number != SIGPIPE) std::signal(number, SIG_DFL);
}

// `nohup` asks for a hang-up to be ignored, so that is left as it is.
void HandleSignals(void (*handler)(int)) {
  for (const int number : kSignals) {
    struct sigaction present = {};
    sigaction(number, nullptr, &present);
    if (number != SIGHUP || present.sa_handler != SIG_IGN)
      std::signal(number, handler);
  }
}

}  // namespace

Interrupts::Interrupts() { HandleSignals(NoteSignal); }

Interrupts::~Interrupts() {
  std::cout.flush();
  HandleSignals(SIG_DFL);
  if (Interrupted()) std::raise(caught_signal);
}

bool Interrupted() { return caught_signal != 0; }

}  // namespace physd::physctl
