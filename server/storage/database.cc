#include "server/storage/database.h"

#include <array>
#include <cstring>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "sqlite3.h"
#include "zstd.h"

namespace physd::storage {

template <auto kFree>
struct Freeing {
  void operator()(auto* handle) const { kFree(handle); }
};

namespace {

constexpr int kFormatVersion = 1;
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
    "PRAGMA cell_size_check = ON;"
    "BEGIN EXCLUSIVE;";

// In pieces, since a damaged header may claim any size.
bool Decompress(std::string_view frame, std::string& bytes) {
  const std::unique_ptr<ZSTD_DCtx, Freeing<ZSTD_freeDCtx>> context(
      ZSTD_createDCtx());
  std::array<char, 1 << 16> piece;
  for (ZSTD_inBuffer input = {frame.data(), frame.size(), 0};;) {
    ZSTD_outBuffer output = {piece.data(), piece.size(), 0};
    const size_t left = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(left) != 0) return false;
    bytes.append(piece.data(), output.pos);
    if (left == 0) return input.pos == input.size;
    if (output.pos == 0 && input.pos == input.size) return false;
  }
}

}  // namespace

struct Database::Handles {
  std::unique_ptr<sqlite3, Freeing<sqlite3_close>> connection;
  std::unique_ptr<ZSTD_CCtx, Freeing<ZSTD_freeCCtx>> compressor{
      ZSTD_createCCtx()};
};

Database::Database() : handles_(std::make_unique<Handles>()) {
  ZSTD_CCtx_setParameter(handles_->compressor.get(), ZSTD_c_compressionLevel,
                         1);
  ZSTD_CCtx_setParameter(handles_->compressor.get(), ZSTD_c_checksumFlag, 1);
}

Database::~Database() = default;

absl::StatusOr<std::unique_ptr<Database>> Database::Open(
    const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot be created");
  std::unique_ptr<Database> database(new Database);
  sqlite3* connection = nullptr;
  int code = sqlite3_open(
      std::filesystem::absolute(folder / "physd.db").c_str(), &connection);
  database->handles_->connection.reset(connection);
  if (code == SQLITE_OK)
    code = sqlite3_exec(connection, kSettings, nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) return database->Failure(code);
  absl::Status status = database->CheckFormat();
  if (status.ok()) status = database->Run("COMMIT");
  if (!status.ok()) return status;
  return database;
}

absl::Status Database::CheckFormat() {
  int application = 0;
  int version = 0;
  bool empty = false;
  absl::Status status =
      Run("SELECT application_id, user_version, (SELECT count(*) FROM "
          "sqlite_schema) FROM pragma_application_id, pragma_user_version",
          {}, [&](Row row) {
            empty = absl::SimpleAtoi(std::string(row[0]), &application) &&
                    absl::SimpleAtoi(std::string(row[1]), &version) &&
                    row[2] == "0";
          });
  if (!status.ok()) return status;
  if (empty) {
    status.Update(
        Run("CREATE TABLE items (world BLOB NOT NULL, key BLOB NOT NULL, data "
            "BLOB NOT NULL, PRIMARY KEY (world, key))"));
    status.Update(
        Run(absl::StrCat("PRAGMA application_id = ", kApplicationId).c_str()));
    status.Update(
        Run(absl::StrCat("PRAGMA user_version = ", kFormatVersion).c_str()));
    return status;
  }
  if (application != kApplicationId)
    return absl::FailedPreconditionError("physd.db is some other program's");
  if (version <= kFormatVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("its format version is ", version,
                   ", but this physd reads up to ", kFormatVersion));
}

absl::Status Database::Failure(int code) const {
  sqlite3* connection = handles_->connection.get();
  const int system_error = sqlite3_system_errno(connection);
  if (code == SQLITE_BUSY)
    return absl::FailedPreconditionError(
        "another process, such as a second daemon, is using it");
  if (code == SQLITE_FULL)
    return absl::ResourceExhaustedError("the disk is full");
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
    return absl::DataLossError("physd.db is damaged");
  const bool of_system =
      (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error != 0;
  return absl::InternalError(
      absl::StrCat(sqlite3_errmsg(connection), of_system ? ": " : "",
                   of_system ? std::strerror(system_error) : ""));
}

absl::Status Database::Run(const char* sql,
                           std::initializer_list<std::string_view> values,
                           absl::FunctionRef<void(Row)> take) {
  sqlite3_stmt* statement = nullptr;
  int code = sqlite3_prepare_v2(handles_->connection.get(), sql, -1, &statement,
                                nullptr);
  const std::unique_ptr<sqlite3_stmt, Freeing<sqlite3_finalize>> owner(
      statement);
  for (int i = 0; const std::string_view value : values) {
    if (code == SQLITE_OK)
      code = sqlite3_bind_blob64(statement, ++i, value.data(), value.size(),
                                 SQLITE_STATIC);
  }
  if (code != SQLITE_OK) return Failure(code);
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    std::vector<std::string_view> row;
    for (int i = 0; i < sqlite3_column_count(statement); ++i) {
      const auto* bytes =
          static_cast<const char*>(sqlite3_column_blob(statement, i));
      row.emplace_back(bytes, sqlite3_column_bytes(statement, i));
    }
    take(row);
  }
  return code == SQLITE_DONE ? absl::OkStatus() : Failure(code);
}

absl::StatusOr<std::vector<std::string>> Database::ListWorlds() {
  std::vector<std::string> worlds;
  absl::Status status = Run("SELECT DISTINCT world FROM items", {},
                            [&](Row row) { worlds.emplace_back(row[0]); });
  if (!status.ok()) return status;
  return worlds;
}

absl::StatusOr<Items> Database::Read(const std::string& world) {
  Items items;
  absl::Status damage;
  damage.Update(
      Run("SELECT key, data FROM items WHERE world = ?", {world}, [&](Row row) {
        const std::string key(row[0]);
        if (!Decompress(row[1], items[key]))
          damage.Update(absl::DataLossError("the item " + absl::CEscape(key) +
                                            " is damaged"));
      }));
  if (!damage.ok()) return damage;
  return items;
}

absl::Status Database::Make(const Edit& edit) {
  for (const auto& [first, end] : edit.erased) {
    absl::Status status =
        Run("DELETE FROM items WHERE world = ? AND key >= ? AND key < ?",
            {edit.world, first, end});
    if (!status.ok()) return status;
  }
  for (const auto& [key, bytes] : edit.items) {
    std::string frame(ZSTD_compressBound(bytes.size()), '\0');
    const size_t size =
        ZSTD_compress2(handles_->compressor.get(), frame.data(), frame.size(),
                       bytes.data(), bytes.size());
    if (ZSTD_isError(size) != 0)
      return absl::InternalError(ZSTD_getErrorName(size));
    absl::Status status = Run("INSERT OR REPLACE INTO items VALUES (?, ?, ?)",
                              {edit.world, key, {frame.data(), size}});
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::Status Database::Commit(std::span<const Edit* const> edits) {
  absl::Status status = Run("BEGIN");
  for (const Edit* edit : edits) {
    if (status.ok()) status = Make(*edit);
  }
  if (status.ok()) status = Run("COMMIT");
  // Some failures have rolled back already.
  if (!status.ok()) Run("ROLLBACK").IgnoreError();
  return status;
}

}  // namespace physd::storage
