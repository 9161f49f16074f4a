#ifndef PHYSD_SERVER_PROGRAM_PROBLEMS_H_
#define PHYSD_SERVER_PROGRAM_PROBLEMS_H_

#include <cstdio>

#include "absl/strings/str_format.h"
#include "server/base/printable.h"

namespace physd::program {

// Statuses to exit with.
inline constexpr int kFailure = 1;
inline constexpr int kUsageError = 2;

// Prints one line to standard error, whatever its arguments hold. Every error
// and warning outside the log goes through this.
template <typename... Arguments>
void PrintProblem(const absl::FormatSpec<Arguments...>& format,
                  const Arguments&... arguments) {
  absl::FPrintF(stderr, "physd: %s\n",
                server::Printable(absl::StrFormat(format, arguments...)));
}

}  // namespace physd::program

#endif  // PHYSD_SERVER_PROGRAM_PROBLEMS_H_
