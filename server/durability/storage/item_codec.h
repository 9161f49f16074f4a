// How an item's bytes are compressed and checked.
#ifndef PHYSD_SERVER_DURABILITY_STORAGE_ITEM_CODEC_H_
#define PHYSD_SERVER_DURABILITY_STORAGE_ITEM_CODEC_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

struct ZSTD_CCtx_s;

namespace physd::storage {

// Makes zstd frames, each with a checksum of its content.
class Compressor {
 public:
  Compressor();

  absl::StatusOr<std::string> Compress(std::string_view bytes);

 private:
  struct Free {
    void operator()(ZSTD_CCtx_s* context) const;
  };

  std::unique_ptr<ZSTD_CCtx_s, Free> context_;
};

// Appends a frame's content to `bytes`. Returns false if it is damaged.
bool Decompress(std::string_view frame, std::string& bytes);

// Ties an item's whole content to its world and its key.
std::string ItemChecksum(std::string_view world, std::string_view key,
                         std::string_view bytes);

}  // namespace physd::storage

#endif  // PHYSD_SERVER_DURABILITY_STORAGE_ITEM_CODEC_H_
