#include "server/sim/stored_bytes.h"

#include <atomic>
#include <mutex>
#include <vector>

#include "physd/v1/shape.pb.h"
#include "server/codec/wire_fields.h"

namespace physd::server {
namespace {

// Writes a height field as Protobuf would: the fields in the order of their
// numbers, and a list of floats as it lies in memory.
class FieldWriter {
 public:
  explicit FieldWriter(const Shape& shape)
      : shape_(shape), layout_(*shape.grid_layout()) {
    v1::HeightField start;
    start.set_columns(layout_.columns);
    start.set_rows(layout_.rows);
    const size_t heights = sizeof(float) * layout_.columns * layout_.rows;
    const size_t cells = layout_.has_materials
                             ? size_t{layout_.columns - 1} * (layout_.rows - 1)
                             : 0;
    before_heights_ =
        start.SerializeAsString() +
        FieldHeader(v1::HeightField::kHeightsFieldNumber, heights);
    if (cells > 0)
      before_materials_ =
          FieldHeader(v1::HeightField::kMaterialsFieldNumber, cells);
    const size_t rest = heights + before_materials_.size() + cells;
    before_heights_.insert(0, FieldHeader(v1::Shape::kHeightFieldFieldNumber,
                                          before_heights_.size() + rest));
    size_ = before_heights_.size() + rest;
  }

  size_t size() const { return size_; }

  // Calls take(bytes) for one piece after another, so that no copy of it all is
  // made.
  template <typename Take>
  void ForEachPiece(Take take) const {
    const auto take_list = [&](const auto& list) {
      take(std::string_view(reinterpret_cast<const char*>(list.data()),
                            list.size() * sizeof(list[0])));
    };
    take(before_heights_);
    for (uint32_t row = 0; row < layout_.rows; ++row)
      take_list(shape_.Heights({0, row, layout_.columns, 1}));
    take(before_materials_);
    for (uint32_t row = 0; layout_.has_materials && row + 1 < layout_.rows;
         ++row)
      take_list(shape_.Materials({0, row, layout_.columns - 1, 1}));
  }

  bool Writes(std::string_view bytes) const {
    if (bytes.size() != size_) return false;
    bool same = true;
    ForEachPiece([&](std::string_view piece) {
      same = same && bytes.starts_with(piece);
      bytes.remove_prefix(piece.size());
    });
    return same;
  }

 private:
  const Shape& shape_;
  GridLayout layout_;
  std::string before_heights_;
  std::string before_materials_;
  size_t size_;
};

}  // namespace

uint64_t StoredBytes::NewKey() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

StoredBytes::StoredBytes(const Shape& field)
    : size_(FieldWriter(field).size()), field_(field) {}

bool StoredBytes::Equals(std::string_view bytes) const {
  const std::shared_lock lock(mutex_);
  return field_ ? FieldWriter(field_).Writes(bytes) : bytes == bytes_;
}

void StoredBytes::AppendTo(std::string& bytes) const {
  const std::shared_lock lock(mutex_);
  bytes.append(bytes_);
  if (!field_) return;
  bytes.reserve(bytes.size() + size_);
  FieldWriter(field_).ForEachPiece(
      [&](std::string_view piece) { bytes.append(piece); });
}

// A map's entry is a message of its key and its value.
void StoredBytes::AppendAsMapEntry(int number, std::string_view key,
                                   std::string& message) const {
  std::string start;
  AppendField(1, key, start);
  start += FieldHeader(2, size_);
  AppendTo(
      message.append(FieldHeader(number, start.size() + size_)).append(start));
}

void StoredBytes::ParseInto(google::protobuf::MessageLite& message) const {
  if (const std::shared_lock lock(mutex_); !field_) {
    message.ParseFromString(bytes_);
    return;
  }
  std::string bytes;
  AppendTo(bytes);
  message.ParseFromString(bytes);
}

void StoredBytes::LeaveHeightsTo(const Shape& shape) const {
  if (!shape.grid_layout()) return;
  const std::lock_guard lock(mutex_);
  if (field_ || !FieldWriter(shape).Writes(bytes_)) return;
  std::string().swap(bytes_);
  field_ = shape;
}

}  // namespace physd::server
