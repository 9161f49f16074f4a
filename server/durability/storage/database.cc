#include "server/durability/storage/database.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <tuple>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace physd::storage {

namespace {

// "phsd"
constexpr int kApplicationId = 0x70687364;

// A damaged write-ahead log looks like a torn one, and SQLite would drop its
// commits in silence. With a rollback journal they are all in the main file.
constexpr char kSettings[] =
    "PRAGMA locking_mode = EXCLUSIVE;"
    "PRAGMA journal_mode = PERSIST;"
    "PRAGMA journal_size_limit = 4194304;"
    "PRAGMA synchronous = FULL;"
    "PRAGMA secure_delete = OFF;"
    "PRAGMA temp_store = MEMORY;"
    "PRAGMA cell_size_check = ON;";

// Script n takes a file from format n to format n + 1. A new file has format 0.
constexpr std::array kMigrations = {
    // `data` is a zstd frame.
    "CREATE TABLE items (world BLOB NOT NULL, key BLOB NOT NULL,"
    "  data BLOB NOT NULL, PRIMARY KEY (world, key));",
    // `checksum` is ItemChecksum, or NULL in a row of format 1. `parts` has the
    // frames of a long item after its first. `deleted` names worlds that are
    // gone, though some of their rows are left.
    "ALTER TABLE items ADD COLUMN checksum BLOB;"
    "CREATE TABLE parts (world BLOB NOT NULL, key BLOB NOT NULL,"
    "  number BLOB NOT NULL, data BLOB NOT NULL,"
    "  PRIMARY KEY (world, key, number));"
    "CREATE TABLE deleted (world BLOB NOT NULL);"};
constexpr int kFormatVersion = kMigrations.size();

// A row cannot pass a gigabyte, and is held twice more while it is written.
constexpr size_t kPartBytes = size_t{4} << 20;
// Even a deletion first copies the pages that it changes to the rollback
// journal. That file always has this much room, so a full disk cannot stop one.
constexpr off_t kJournalRoomBytes = off_t{512} << 10;
// It is after every key.
constexpr char kEndOfKeys[] = "\xFF";

std::filesystem::path JournalOf(std::filesystem::path file) {
  return file += "-journal";
}

// If the disk is full already, there is no room to set aside.
void MakeJournalRoom(const std::filesystem::path& file) {
  const int journal =
      open(JournalOf(file).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
  if (journal < 0) return;
  std::ignore = posix_fallocate(journal, 0, kJournalRoomBytes);
  close(journal);
}

// SQLite takes an empty file for a new one. But the journal has its room only
// once the file has been written.
bool WasEmptied(const std::filesystem::path& file) {
  std::error_code absent;
  return std::filesystem::file_size(file, absent) == 0 &&
         std::filesystem::file_size(JournalOf(file), absent) >=
             kJournalRoomBytes &&
         !absent;
}

absl::StatusOr<int> FormatOf(Connection& connection) {
  int version = 0;
  bool ours = false;
  absl::Status status = connection.Run(
      "SELECT application_id, user_version, (SELECT count(*) FROM "
      "sqlite_schema) FROM pragma_application_id, pragma_user_version",
      {}, [&](Connection::Row row) {
        ours = row[2] == "0" ||
               (row[0] == absl::StrCat(kApplicationId) &&
                absl::SimpleAtoi(std::string(row[1]), &version) && version > 0);
      });
  if (!status.ok()) return status;
  if (!ours)
    return absl::FailedPreconditionError("physd.db is some other program's");
  if (version <= kFormatVersion) return version;
  return absl::FailedPreconditionError(
      absl::StrCat("its format version is ", version,
                   ", but this physd reads up to ", kFormatVersion));
}

absl::Status Damaged(const std::string& key) {
  return absl::DataLossError("the item " + absl::CEscape(key) + " is damaged");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(
    const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot be created");
  const std::filesystem::path file = folder / "physd.db";
  if (WasEmptied(file))
    return absl::DataLossError(
        "physd.db is damaged: it has been emptied; delete it to start afresh");
  absl::StatusOr<Connection> connection = Connection::Open(file);
  if (!connection.ok()) return connection.status();
  absl::Status status = connection->RunScript(kSettings);
  if (!status.ok()) return status;
  auto database = std::make_unique<Database>(*std::move(connection));
  status =
      database->connection_.InTransaction([&] { return database->Migrate(); });
  if (!status.ok()) return status;
  MakeJournalRoom(file);
  return database;
}

absl::Status Database::Migrate() {
  const absl::StatusOr<int> format = FormatOf(connection_);
  if (!format.ok() || *format == kFormatVersion) return format.status();
  std::string script;
  for (const char* migration : std::span(kMigrations).subspan(*format))
    script += migration;
  absl::StrAppend(&script, "PRAGMA application_id = ", kApplicationId,
                  "; PRAGMA user_version = ", kFormatVersion);
  return connection_.RunScript(script.c_str());
}

absl::StatusOr<std::vector<std::string>> Database::ListWorlds() {
  std::vector<std::string> worlds;
  absl::Status status = connection_.Run(
      "SELECT DISTINCT world FROM items EXCEPT SELECT world FROM deleted", {},
      [&](Connection::Row row) { worlds.emplace_back(row[0]); });
  if (!status.ok()) return status;
  return worlds;
}

absl::StatusOr<Items> Database::Read(const std::string& world) {
  Items items;
  std::map<std::string, std::string> checksums;
  absl::Status status;
  const auto take = [&](Connection::Row row) {
    const std::string key(row[0]);
    if (!Decompress(row[1], items[key])) status.Update(Damaged(key));
    if (!row[2].empty()) checksums[key] = row[2];
  };
  status.Update(connection_.Run(
      "SELECT key, data, checksum FROM items WHERE world = ?", {world}, take));
  status.Update(connection_.Run(
      "SELECT key, data, NULL FROM parts WHERE world = ? ORDER BY key, number",
      {world}, take));
  for (const auto& [key, checksum] : checksums) {
    if (checksum != ItemChecksum(world, key, items[key]))
      status.Update(Damaged(key));
  }
  if (!status.ok()) return status;
  return items;
}

absl::Status Database::Erase(const std::string& world, const std::string& first,
                             const std::string& end) {
  absl::Status status = connection_.Run(
      "DELETE FROM items WHERE world = ? AND key >= ? AND key < ?",
      {world, first, end});
  if (!status.ok()) return status;
  return connection_.Run(
      "DELETE FROM parts WHERE world = ? AND key >= ? AND key < ?",
      {world, first, end});
}

absl::Status Database::Put(const std::string& world, const std::string& key,
                           std::string_view bytes) {
  absl::Status status = connection_.Run(
      "DELETE FROM parts WHERE world = ? AND key = ?", {world, key});
  for (size_t at = 0; status.ok() && (at == 0 || at < bytes.size());
       at += kPartBytes) {
    const absl::StatusOr<std::string> frame =
        compressor_.Compress(bytes.substr(at, kPartBytes));
    if (!frame.ok()) return frame.status();
    const std::string number =
        absl::StrCat(absl::Dec(at / kPartBytes, absl::kZeroPad10));
    status = at == 0
                 ? connection_.Run(
                       "INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?)",
                       {world, key, *frame, ItemChecksum(world, key, bytes)})
                 : connection_.Run("INSERT INTO parts VALUES (?, ?, ?, ?)",
                                   {world, key, number, *frame});
  }
  return status;
}

absl::Status Database::Make(const Edit& edit) {
  absl::Status status;
  if (edit.erases_all) status = Erase(edit.world, "", kEndOfKeys);
  for (const auto& [first, end] : edit.erased) {
    if (status.ok()) status = Erase(edit.world, first, end);
  }
  for (const auto& [key, bytes] : edit.items) {
    if (status.ok()) status = Put(edit.world, key, bytes);
  }
  return status;
}

absl::Status Database::Commit(std::span<const Edit* const> edits) {
  // A new world may have the name of one whose rows are left.
  absl::Status status = Sweep();
  if (!status.ok()) return status;
  status = connection_.InTransaction([&] {
    for (const Edit* edit : edits) {
      if (absl::Status made = Make(*edit); !made.ok()) return made;
    }
    return absl::OkStatus();
  });
  const bool only_deletes =
      edits.size() == 1 && edits[0]->erases_all && edits[0]->items.empty();
  return only_deletes && absl::IsResourceExhausted(status)
             ? DeleteInSteps(edits[0]->world)
             : status;
}

// For a world whose rows lie on more pages than the journal has room for. One
// small write deletes it, so a crash during the rest leaves no half of a world.
absl::Status Database::DeleteInSteps(const std::string& world) {
  absl::Status status =
      connection_.Run("INSERT INTO deleted VALUES (?)", {world});
  if (!status.ok()) return status;
  needs_sweep_ = true;
  Sweep().IgnoreError();
  return absl::OkStatus();
}

absl::Status Database::Sweep() {
  if (!needs_sweep_) return absl::OkStatus();
  bool any = false;
  absl::Status status =
      connection_.Run("SELECT 1 FROM deleted", {},
                      [&](Connection::Row /*row*/) { any = true; });
  if (any && status.ok()) status = SweepTable("parts");
  if (any && status.ok()) status = SweepTable("items");
  if (any && status.ok()) status = connection_.Run("DELETE FROM deleted");
  needs_sweep_ = !status.ok();
  return status;
}

// Each statement is a transaction, of as many rows as the journal has room for.
absl::Status Database::SweepTable(const char* table) {
  for (int rows = 4096;;) {
    bool any = false;
    const std::string sql = absl::StrCat(
        "DELETE FROM ", table, " WHERE rowid IN (SELECT rowid FROM ", table,
        " WHERE world IN (SELECT world FROM deleted) LIMIT ", rows,
        ") RETURNING 1");
    absl::Status status = connection_.Run(
        sql.c_str(), {}, [&](Connection::Row /*row*/) { any = true; });
    if (absl::IsResourceExhausted(status) && rows > 1) {
      rows /= 2;
    } else if (!status.ok() || !any) {
      return status;
    }
  }
}

}  // namespace physd::storage
