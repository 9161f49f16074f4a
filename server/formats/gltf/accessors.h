#ifndef PHYSD_SERVER_FORMATS_GLTF_ACCESSORS_H_
#define PHYSD_SERVER_FORMATS_GLTF_ACCESSORS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/formats/gltf/budget.h"
#include "server/formats/gltf/buffer_source.h"
#include "server/formats/gltf/json.h"

namespace physd::gltf {

// Reads a file's binary arrays, checking every bound. Buffers are fetched when
// first needed.
class Accessors {
 public:
  enum Width { kScalar = 1, kVector3 = 3, kVector4 = 4, kMatrix4 = 16 };

  Accessors(Field root, std::string_view binary_chunk, BufferSource source,
            const Budget& budget);

  // The finite numbers of the accessor that `reference` names, `width` to an
  // element. Empty once the import has failed.
  std::vector<double> Read(const Field& reference, Width width);

  // Counts work against the import's limit, and fails at `place` beyond it.
  // References let a small file describe a huge amount of geometry.
  bool Spend(uint64_t numbers, const Field& place);

 private:
  struct Format;

  static Format FormatOf(const Field& holder, size_t width);
  std::string_view Buffer(const Field& reference);
  std::string Fetch(const Field& uri);
  void Decode(const Field& holder, const Format& format,
              std::span<double> numbers);
  void ApplySparse(const Field& sparse, const Format& format,
                   std::span<double> numbers);

  Field root_;
  std::string_view binary_chunk_;
  BufferSource source_;
  std::map<size_t, std::string_view> buffers_;
  std::map<std::string_view, std::string> bytes_by_uri_;
  const Budget& budget_;
  uint64_t spent_ = 0;
};

}  // namespace physd::gltf

#endif  // PHYSD_SERVER_FORMATS_GLTF_ACCESSORS_H_
