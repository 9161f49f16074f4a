#include "server/formats/gltf/accessors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/formats/gltf/foreign_files.h"

namespace physd::gltf {
namespace {

static_assert(std::endian::native == std::endian::little);

// What a coordinate or an index takes, over all its copies.
constexpr uint64_t kBytesPerNumber = 40;

template <typename Component>
double LoadComponent(const char* bytes, bool normalized) {
  Component value;
  std::memcpy(&value, bytes, sizeof value);
  if (!normalized || std::is_floating_point_v<Component>) return value;
  const double largest = std::numeric_limits<Component>::max();
  return std::max(value / largest, -1.0);
}

const char* TypeName(Accessors::Width width) {
  switch (width) {
    case Accessors::kScalar:
      return "SCALAR";
    case Accessors::kVector3:
      return "VEC3";
    case Accessors::kVector4:
      return "VEC4";
    case Accessors::kMatrix4:
      return "MAT4";
  }
  return "";
}

}  // namespace

struct Accessors::Format {
  size_t width;
  bool normalized;
  size_t component_size;
  double (*load)(const char* bytes, bool normalized);
};

Accessors::Accessors(Field root, std::string_view binary_chunk,
                     BufferSource source, const Budget& budget)
    : root_(std::move(root)),
      binary_chunk_(binary_chunk),
      source_(std::move(source)),
      budget_(budget) {}

Accessors::Format Accessors::FormatOf(const Field& holder, size_t width) {
  const bool normalized = holder["normalized"].Boolean();
  const Field type = holder["componentType"].Required();
  switch (type.Count()) {
    case 5120:
      return {width, normalized, 1, LoadComponent<int8_t>};
    case 5121:
      return {width, normalized, 1, LoadComponent<uint8_t>};
    case 5122:
      return {width, normalized, 2, LoadComponent<int16_t>};
    case 5123:
      return {width, normalized, 2, LoadComponent<uint16_t>};
    case 5125:
      return {width, normalized, 4, LoadComponent<uint32_t>};
    case 5126:
      break;
    default:
      type.Fail("is not a glTF component type");
  }
  return {width, normalized, 4, LoadComponent<float>};
}

bool Accessors::Spend(uint64_t numbers, const Field& place) {
  spent_ += numbers;
  if (budget_.cancelled()) place.Fail("the import was cancelled");
  if (!budget_.Holds(spent_ * kBytesPerNumber))
    place.Fail(budget_.PastDecodedSize("the collision meshes pass"));
  return place.ok();
}

std::vector<double> Accessors::Read(const Field& reference, Width width) {
  const Field accessor = reference.Required().LookUp(root_["accessors"]);
  if (accessor["type"].Text() != TypeName(width)) {
    accessor["type"].Fail(absl::StrCat("must be ", TypeName(width)));
  }
  const Format format = FormatOf(accessor, width);
  const uint64_t count = accessor["count"].Required().Count() * width;
  if (!Spend(count, accessor["count"])) return {};

  std::vector<double> numbers(count);  // Zeros, if there is no buffer view.
  if (accessor["bufferView"]) Decode(accessor, format, numbers);
  if (accessor["sparse"]) ApplySparse(accessor["sparse"], format, numbers);
  if (!std::ranges::all_of(numbers,
                           [](double n) { return std::isfinite(n); })) {
    accessor.Fail("holds a number that is not finite");
  }
  if (!accessor.ok()) return {};
  return numbers;
}

std::string Accessors::Fetch(const Field& uri) {
  const std::string text(uri.Text());
  if (absl::StartsWithIgnoreCase(text, "data:")) {
    const std::string marker = ";base64,";
    const size_t start = text.find(marker);
    std::string bytes;
    if (start == std::string::npos ||
        !absl::Base64Unescape(text.substr(start + marker.size()), &bytes)) {
      uri.Fail("is not valid base64 data");
    }
    return bytes;
  }
  absl::StatusOr<std::string> bytes = source_(text);
  const absl::Status status =
      bytes.ok() ? CheckNotGitLfsPointer(*bytes) : bytes.status();
  if (status.ok()) return *std::move(bytes);
  uri.Fail(absl::StrCat(Quoted(text), ": ", status.message()));
  return "";
}

std::string_view Accessors::Buffer(const Field& reference) {
  const auto index = reference.Required().IndexInto(root_["buffers"]);
  if (!index || !reference.ok()) return {};
  if (buffers_.contains(*index)) return buffers_[*index];

  const Field buffer = root_["buffers"].At(*index);
  std::string_view bytes = binary_chunk_;
  if (const Field uri = buffer["uri"]; uri || *index != 0) {
    auto [entry, is_new] = bytes_by_uri_.try_emplace(uri.Required().Text());
    if (is_new && uri.ok()) entry->second = Fetch(uri);
    bytes = entry->second;
  }
  const uint64_t length = buffer["byteLength"].Required().Count();
  if (bytes.size() < length) {
    buffer["byteLength"].Fail(absl::StrCat(
        "is ", length, ", but the data holds only ", bytes.size(), " bytes"));
  }
  return buffers_[*index] = bytes.substr(0, length);
}

// `holder` is an accessor, or the indices or values of a sparse one.
void Accessors::Decode(const Field& holder, const Format& format,
                       std::span<double> numbers) {
  const Field view =
      holder["bufferView"].Required().LookUp(root_["bufferViews"]);
  for (const char* name :
       {"EXT_meshopt_compression", "KHR_meshopt_compression"}) {
    if (view.Extension(name) &&
        !view["buffer"].LookUp(root_["buffers"])["uri"]) {
      view.Extension(name).Fail("export the file without mesh compression");
    }
  }
  const std::string_view buffer = Buffer(view["buffer"]);
  const uint64_t view_offset = view["byteOffset"].Count();
  const uint64_t view_length = view["byteLength"].Required().Count();
  if (view_offset + view_length > buffer.size()) {
    view.Fail("reaches past the end of its buffer");
  }

  const uint64_t element_size = format.width * format.component_size;
  const uint64_t stride = view["byteStride"].Count(element_size);
  if (stride < element_size) {
    view["byteStride"].Fail("is smaller than an element");
  }
  const uint64_t count = numbers.size() / format.width;
  const uint64_t offset = holder["byteOffset"].Count();
  if (count > 0 && offset + (count - 1) * stride + element_size > view_length) {
    holder.Fail("reaches past the end of its buffer view");
  }
  if (!holder.ok()) return;

  for (uint64_t i = 0; i < count; ++i) {
    const char* element = buffer.data() + view_offset + offset + i * stride;
    for (size_t j = 0; j < format.width; ++j) {
      numbers[i * format.width + j] =
          format.load(element + j * format.component_size, format.normalized);
    }
  }
}

void Accessors::ApplySparse(const Field& sparse, const Format& format,
                            std::span<double> numbers) {
  const size_t elements = numbers.size() / format.width;
  const uint64_t count = sparse["count"].Required().Count();
  if (count > elements) {
    return sparse["count"].Fail("is more than the accessor's count");
  }
  std::vector<double> indices(count);
  std::vector<double> values(count * format.width);
  Decode(sparse["indices"], FormatOf(sparse["indices"], kScalar), indices);
  Decode(sparse["values"], format, values);
  for (size_t i = 0; i < count; ++i) {
    if (!(indices[i] >= 0 && indices[i] < elements)) {
      return sparse["indices"].Fail("names an element that does not exist");
    }
    std::copy_n(&values[i * format.width], format.width,
                &numbers[static_cast<size_t>(indices[i]) * format.width]);
  }
}

}  // namespace physd::gltf
