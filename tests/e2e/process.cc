#include "tests/e2e/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <utility>

namespace physd::e2e {
namespace {

std::string ReadUntil(FILE* file, int last) {
  std::string text;
  for (int c = 0; (c = std::getc(file)) != EOF;) {
    text += static_cast<char>(c);
    if (c == last) break;
  }
  return text;
}

}  // namespace

bool Eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 1000; ++tries) {
    if (condition()) return true;
    usleep(10'000);
  }
  return false;
}

Process::Process(std::vector<std::string> command, const std::string& input)
    : errors_(std::tmpfile()) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  FILE* input_file = std::tmpfile();
  std::fwrite(input.data(), 1, input.size(), input_file);
  std::rewind(input_file);

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0 || (id_ = fork()) < 0) std::abort();
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(fileno(input_file), STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    dup2(fileno(errors_), STDERR_FILENO);
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  close(ends[1]);
  std::fclose(input_file);
  output_ = fdopen(ends[0], "r");
}

Process& Process::operator=(Process&& other) noexcept {
  std::swap(id_, other.id_);
  std::swap(output_, other.output_);
  std::swap(errors_, other.errors_);
  return *this;
}

Process::~Process() {
  if (id_ != 0) {
    Signal(SIGKILL);
    Finish();
  }
  std::fclose(output_);
  std::fclose(errors_);
}

std::string Process::ReadLine() { return ReadUntil(output_, '\n'); }

bool Process::AwaitError(const std::string& text) const {
  return Eventually([&] {
    std::string errors(1 << 16, '\0');
    return pread(fileno(errors_), errors.data(), errors.size(), 0) > 0 &&
           errors.find(text) != std::string::npos;
  });
}

void Process::Signal(int number) const {
  if (id_ == 0) return;
  kill(id_, number);
  siginfo_t info = {};
  if (number == SIGSTOP)
    waitid(P_PID, id_, &info, WSTOPPED | WEXITED | WNOWAIT);
}

Outcome Process::Finish() {
  Outcome outcome = {.output = ReadUntil(output_, EOF)};
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  outcome.status =
      WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  std::rewind(errors_);
  outcome.errors = ReadUntil(errors_, EOF);
  return outcome;
}

}  // namespace physd::e2e
