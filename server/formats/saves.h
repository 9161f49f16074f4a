#ifndef PHYSD_SERVER_FORMATS_SAVES_H_
#define PHYSD_SERVER_FORMATS_SAVES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/sim/simulation.h"

namespace physd::server {

// The saved states of one world, as whole copies.
class Saves {
 public:
  static constexpr size_t kMostSaves = 128;

  // Whether Put would take the name.
  absl::Status Check(const std::string& name) const;
  absl::Status Put(const std::string& name, const Simulation& simulation);
  absl::StatusOr<const Simulation*> Find(const std::string& name) const;
  absl::Status Delete(const std::string& name);

  const std::map<std::string, Simulation>& all() const { return saves_; }
  // See storage.Status.save_names_checksum.
  uint64_t NamesChecksum() const;

 private:
  std::map<std::string, Simulation> saves_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_SAVES_H_
