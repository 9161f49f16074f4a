// Local files. Every error starts with the name of the file.
#ifndef PHYSD_CLIENTS_PHYSCTL_BASE_FILES_H_
#define PHYSD_CLIENTS_PHYSCTL_BASE_FILES_H_

#include <fstream>
#include <istream>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace physd::physctl {

// The first bytes of a snapshot or a recording.
inline constexpr std::string_view kSnapshotMagic = "physdsnp";

// Up to 256 MiB of UTF-8, without any byte order mark.
absl::StatusOr<std::string> ReadText(const std::string& file);
absl::StatusOr<std::string> ReadText(std::istream& stream,
                                     const std::string& name);
// Gives nothing for a file that is not a snapshot or a recording.
absl::StatusOr<std::optional<std::string>> ReadIfSnapshot(
    const std::string& file);

// Writes the file, and returns it open for more. An earlier file of that name
// stays until these bytes are all written, and passes on its permissions. A
// link is followed, and a pipe or a device is written to where it is.
absl::StatusOr<std::ofstream> ReplaceFile(const std::string& file,
                                          const std::string& bytes);
// Whether ReplaceFile could begin. It changes nothing.
absl::Status CheckWritable(const std::string& file);
// The error for a write that has just failed.
absl::Status CannotWrite(const std::string& file);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_BASE_FILES_H_
