#ifndef PHYSD_CLIENTS_PHYSCTL_PREVIEW_NAME_PATHS_H_
#define PHYSD_CLIENTS_PHYSCTL_PREVIEW_NAME_PATHS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "physd/v1/world_service.pb.h"

namespace physd::physctl::preview {

// The name paths of one file, as hashes, since a path is as long as the tree
// is deep.
class NamePaths {
 public:
  // A JSON scene has no nodes.
  explicit NamePaths(const std::vector<v1::SceneNode>& nodes);

  // Of the body, collider or joint that the file gives this id and name.
  uint64_t Of(uint64_t id, const std::string& name) const;

 private:
  std::vector<uint64_t> of_nodes_;
};

}  // namespace physd::physctl::preview

#endif  // PHYSD_CLIENTS_PHYSCTL_PREVIEW_NAME_PATHS_H_
