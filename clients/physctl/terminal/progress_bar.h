#ifndef PHYSD_CLIENTS_PHYSCTL_TERMINAL_PROGRESS_BAR_H_
#define PHYSD_CLIENTS_PHYSCTL_TERMINAL_PROGRESS_BAR_H_

#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace physd::physctl {

// Shown on standard error, if that is a terminal and the work takes a while.
class ProgressBar {
 public:
  // Another thread calls `share_done`, which returns 0 to 1.
  ProgressBar(std::string label, std::function<double()> share_done);
  ~ProgressBar();

  // Keeps the bar off the screen while the lock is held, to print something.
  [[nodiscard]] std::unique_lock<std::mutex> Hide();

 private:
  void Draw(double share, double elapsed);

  std::string label_;
  std::mutex mutex_;
  bool shown_ = false;
  std::jthread drawer_;
};

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_TERMINAL_PROGRESS_BAR_H_
