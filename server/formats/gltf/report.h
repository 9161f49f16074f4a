#ifndef PHYSD_SERVER_FORMATS_GLTF_REPORT_H_
#define PHYSD_SERVER_FORMATS_GLTF_REPORT_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"

namespace physd::gltf {

// The first error of an import, and its warnings. After an error, readers go
// on with harmless defaults, so that callers need not check every field.
class Report {
 public:
  // The names of the node that is being read, and of its parent. Editors give
  // many nodes one name, such as "CollisionShape3D", so it takes both.
  struct Subject {
    std::string_view name;
    std::string_view parent_name;
  };

  Subject& subject() { return subject_; }

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }

  void Fail(const absl::Status& status) { status_.Update(status); }

  // A repeated warning is kept once.
  void Warn(const std::string& warning) {
    if (seen_.insert(warning).second && warnings_.size() < kMaxWarnings) {
      warnings_.push_back(warning);
    }
  }

  std::vector<std::string> Warnings() const {
    std::vector<std::string> all = warnings_;
    if (seen_.size() > all.size()) {
      all.push_back("and " + std::to_string(seen_.size() - all.size()) +
                    " more warnings");
    }
    return all;
  }

 private:
  static constexpr size_t kMaxWarnings = 200;

  Subject subject_;
  absl::Status status_;
  std::vector<std::string> warnings_;
  absl::flat_hash_set<std::string> seen_;
};

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_REPORT_H_
