#include "clients/physctl/preview/name_paths.h"

#include <functional>

#include "absl/strings/str_cat.h"

namespace physd::physctl::preview {
namespace {

// Never 0, which stands for the root and for what is not yet known.
uint64_t Below(uint64_t parent, const std::string& name) {
  return std::hash<std::string>()(absl::StrCat(parent, "/", name)) | 1;
}

}  // namespace

NamePaths::NamePaths(const std::vector<v1::SceneNode>& nodes)
    : of_nodes_(nodes.size()) {
  std::vector<size_t> unknown;
  for (size_t first = 0; first < nodes.size(); ++first) {
    // A parent may come after its child. The importer has refused any cycle.
    size_t node = first;
    while (node < nodes.size() && of_nodes_[node] == 0) {
      unknown.push_back(node);
      node = nodes[node].has_parent() ? nodes[node].parent() : nodes.size();
    }
    uint64_t path = node < nodes.size() ? of_nodes_[node] : 0;
    for (; !unknown.empty(); unknown.pop_back())
      path = of_nodes_[unknown.back()] =
          Below(path, nodes[unknown.back()].name());
  }
}

uint64_t NamePaths::Of(uint64_t id, const std::string& name) const {
  return of_nodes_.empty() ? Below(0, name)
                           : of_nodes_[(id - 1) % of_nodes_.size()];
}

}  // namespace physd::physctl::preview
