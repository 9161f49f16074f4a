#include "server/durability/storage/item_codec.h"

#include <array>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "xxhash.h"
#include "zstd.h"

namespace physd::storage {

void Compressor::Free::operator()(ZSTD_CCtx* context) const {
  ZSTD_freeCCtx(context);
}

Compressor::Compressor() : context_(ZSTD_createCCtx()) {
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
}

absl::StatusOr<std::string> Compressor::Compress(std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress2(context_.get(), frame.data(), frame.size(),
                                     bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0)
    return absl::InternalError(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

// In pieces, since a damaged header may claim any size.
bool Decompress(std::string_view frame, std::string& bytes) {
  ZSTD_DCtx* const context = ZSTD_createDCtx();
  const absl::Cleanup free_context = [context] { ZSTD_freeDCtx(context); };
  std::array<char, 1 << 16> piece;
  for (ZSTD_inBuffer input = {frame.data(), frame.size(), 0};;) {
    ZSTD_outBuffer output = {piece.data(), piece.size(), 0};
    const size_t left = ZSTD_decompressStream(context, &output, &input);
    if (ZSTD_isError(left) != 0) return false;
    bytes.append(piece.data(), output.pos);
    if (left == 0) return input.pos == input.size;
    if (output.pos == 0 && input.pos == input.size) return false;
  }
}

std::string ItemChecksum(std::string_view world, std::string_view key,
                         std::string_view bytes) {
  uint64_t hash = 0;
  for (const std::string_view part : {world, key, bytes})
    hash = XXH3_64bits_withSeed(part.data(), part.size(), hash);
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

}  // namespace physd::storage
