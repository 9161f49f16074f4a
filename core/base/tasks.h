// Lets code that knows nothing of threads hand out its independent tasks.
#ifndef PHYSD_CORE_BASE_TASKS_H_
#define PHYSD_CORE_BASE_TASKS_H_

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace physd::internal {

using Task = absl::FunctionRef<void(size_t number)>;
// Runs the task for each number below `count`, in any order or at once, and
// returns when all are done.
using RunTasks = absl::FunctionRef<void(size_t count, Task task)>;

inline void RunInTurn(size_t count, Task task) {
  for (size_t number = 0; number < count; ++number) task(number);
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_TASKS_H_
