#ifndef PHYSD_SERVER_DURABILITY_STORAGE_DATABASE_H_
#define PHYSD_SERVER_DURABILITY_STORAGE_DATABASE_H_

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/durability/storage/connection.h"
#include "server/durability/storage/item_codec.h"

namespace physd::storage {

// A world's items, by key.
using Items = std::map<std::string, std::string>;

// A change to one world's items.
struct Edit {
  // Erases all of a world's items. It works on a full disk too.
  static Edit Deletion(std::string world) {
    return {.world = std::move(world), .erases_all = true};
  }

  bool empty() const { return !erases_all && erased.empty() && items.empty(); }

  std::string world;
  // Keys from the first of each pair up to the second go, before `items` come.
  std::vector<std::pair<std::string, std::string>> erased;
  Items items;
  bool erases_all = false;
};

// The SQLite file of a data folder. An item may have any length. Errors are as
// Connection's.
class Database {
 public:
  // Creates the folder if need be, brings an older format up to date, and keeps
  // other processes out.
  static absl::StatusOr<std::unique_ptr<Database>> Open(
      const std::filesystem::path& folder);

  explicit Database(Connection connection)
      : connection_(std::move(connection)) {}

  absl::StatusOr<std::vector<std::string>> ListWorlds();
  absl::StatusOr<Items> Read(const std::string& world);
  // Makes all the edits or none, and returns once the disk has them.
  absl::Status Commit(std::span<const Edit* const> edits);

 private:
  absl::Status Migrate();
  absl::Status Make(const Edit& edit);
  absl::Status Erase(const std::string& world, const std::string& first,
                     const std::string& end);
  absl::Status Put(const std::string& world, const std::string& key,
                   std::string_view bytes);
  absl::Status DeleteInSteps(const std::string& world);
  absl::Status Sweep();
  absl::Status SweepTable(const char* table);

  Connection connection_;
  Compressor compressor_;
  // Whether the table `deleted` may name a world.
  bool needs_sweep_ = true;
};

}  // namespace physd::storage

#endif  // PHYSD_SERVER_DURABILITY_STORAGE_DATABASE_H_
