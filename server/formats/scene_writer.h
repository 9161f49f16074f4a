#ifndef PHYSD_SERVER_FORMATS_SCENE_WRITER_H_
#define PHYSD_SERVER_FORMATS_SCENE_WRITER_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/sim/simulation.h"

namespace physd::server {

struct SceneOptions {
  // Writes the queued batches as the script.
  bool script = true;
  // Writes each large inline shape once, as Progress.inline_shapes says.
  bool name_inline_shapes = false;
  // Otherwise it is left out, and so are the commands that set it.
  bool game_state = true;
};

// Appends a world to `scene`, as a serialised v1::Scene. After each item it
// calls `between`, which may take what is there: serialised messages that are
// joined parse as one. The world's changes must have been taken.
absl::Status AppendScene(
    const Simulation& simulation, const SceneOptions& options,
    std::string& scene, absl::FunctionRef<void()> between = [] {});

// A serialised Scene, with the queued batches as its script.
absl::StatusOr<std::string> ExportScene(const Simulation& simulation);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_SCENE_WRITER_H_
