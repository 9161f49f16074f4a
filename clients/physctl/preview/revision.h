#ifndef PHYSD_CLIENTS_PHYSCTL_PREVIEW_REVISION_H_
#define PHYSD_CLIENTS_PHYSCTL_PREVIEW_REVISION_H_

#include <vector>

#include "clients/physctl/preview/matching.h"
#include "physd/client.h"
#include "physd/mirror.h"

namespace physd::physctl::preview {

// One save of the file, in the ids and shape names of the live world.
struct Revision {
  // Every body, collider and joint has an id.
  v1::Scene scene;
  // In the scene's order. The colliders' are by body.
  std::vector<Traits> bodies;
  std::vector<std::vector<Traits>> colliders;
  std::vector<Traits> joints;
};

// For a world that starts from the file, which therefore keeps all its ids.
Revision FirstRevision(const ImportedScene& file);

// What was in `last` keeps its id. What is new has the file's, unless `last` or
// the world uses that.
Revision NextRevision(const ImportedScene& file, const Revision& last,
                      const Mirror& world);

}  // namespace physd::physctl::preview

#endif  // PHYSD_CLIENTS_PHYSCTL_PREVIEW_REVISION_H_
