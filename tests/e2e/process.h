#ifndef PHYSD_TESTS_E2E_PROCESS_H_
#define PHYSD_TESTS_E2E_PROCESS_H_

#include <sys/types.h>

#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace physd::e2e {

struct Outcome {
  // As a shell gives it: 128 plus the number of a fatal signal.
  int status = 0;
  std::string output;
  std::string errors;
};

// Polls for about ten seconds.
bool Eventually(const std::function<bool()>& condition);

// A child process, which does not outlive this object or the test program.
class Process {
 public:
  explicit Process(std::vector<std::string> command,
                   const std::string& input = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Kills this one's process, and takes over the other's.
  Process& operator=(Process&& other) noexcept;
  ~Process();

  // Waits for a line of standard output. Empty at its end.
  std::string ReadLine();
  // Waits until standard error holds the text. False after ten seconds.
  bool AwaitError(const std::string& text) const;
  // After SIGSTOP it waits until all the threads have stopped.
  void Signal(int number) const;
  // Waits for the exit. The output is what ReadLine has not taken.
  Outcome Finish();

 private:
  pid_t id_ = 0;
  FILE* output_ = nullptr;
  FILE* errors_ = nullptr;
};

}  // namespace physd::e2e

#endif  // PHYSD_TESTS_E2E_PROCESS_H_
