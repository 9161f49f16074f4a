#ifndef PHYSD_SERVER_PROGRAM_FLAGS_H_
#define PHYSD_SERVER_PROGRAM_FLAGS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace physd::program {

inline constexpr int kFailure = 1;
inline constexpr int kUsageError = 2;

struct CountFlag {
  int64_t* value;
  int64_t least;
  int64_t most;
};

struct Flag {
  const char* name;
  // As help shows it. Empty for a switch.
  const char* placeholder;
  std::string help;
  std::variant<bool*, std::string*, CountFlag> target;
};

struct Usage {
  const char* command;
  // The name of its one operand, or empty if it takes none.
  const char* operand;
  const char* summary;
  std::vector<Flag> flags;
};

// `arguments` starts with the command. Fills in `operand` and the flags'
// targets, first from PHYSD_* variables, or prints help or an error and returns
// the status to exit with.
std::optional<int> ParseFlags(const Usage& usage, std::span<char*> arguments,
                              std::string* operand = nullptr);

// `--threads`, which starts as the number of processors that it may use.
Flag ThreadsFlag(int64_t& threads);
// The help shows the value that `limit` has now as the default.
Flag LimitFlag(const char* name, const char* what, int64_t& limit,
               int64_t most = INT32_MAX);
Flag ContactsFlag(int64_t& contacts);

}  // namespace physd::program

#endif  // PHYSD_SERVER_PROGRAM_FLAGS_H_
