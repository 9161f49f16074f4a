#ifndef PHYSD_SERVER_CODEC_WIRE_WRITER_H_
#define PHYSD_SERVER_CODEC_WIRE_WRITER_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>

namespace physd::server {

// Writes Protobuf's encoding, for lists of numbers that are too many to put in
// a message first. It makes no check of its room, and may write up to eight
// bytes past what it keeps. See protobuf.dev/programming-guides/encoding.
class WireWriter {
 public:
  static constexpr size_t kLongestVarint = 10;

  // Appends what write(WireWriter&) writes, which is at most `most_bytes`.
  template <typename Write>
  static void Append(size_t most_bytes, std::string& message, Write write) {
    const auto bytes =
        std::make_unique_for_overwrite<char[]>(most_bytes + sizeof(uint64_t));
    WireWriter writer(bytes.get());
    write(writer);
    message.append(bytes.get(), writer.next_);
  }

  // The length of a larger number cannot be foreseen, so from 2^7 to 2^28 there
  // is no branch on it: its groups of seven bits are spread over four bytes at
  // once.
  [[gnu::always_inline]] void Varint(uint64_t value) {
    if (value < 0x80) return LowBytes(value, 1);
    for (; value >= uint64_t{1} << 28; value >>= 7)
      *next_++ = static_cast<char>(value | 0x80);
    const uint64_t spread = (value & 0x7F) | (value << 1 & 0x7F00) |
                            (value << 2 & 0x7F0000) | (value << 3 & 0x7F000000);
    const size_t more = (std::bit_width(spread | 1) - 1) / 8;
    LowBytes(spread | 0x808080U >> (24 - 8 * more), more + 1);
  }

  [[gnu::always_inline]] void SignedVarint(int64_t value) {
    Varint(static_cast<uint64_t>(value) << 1 ^
           static_cast<uint64_t>(value >> 63));
  }

  // Floats or doubles, or an array of them.
  template <typename Numbers>
  void Fixed(const Numbers& numbers) {
    char* const at = next_;
    std::memcpy(at, &numbers, sizeof(numbers));
    next_ = at + sizeof(numbers);
  }

  void LowBytes(uint64_t value, size_t count) {
    char* const at = next_;
    std::memcpy(at, &value, sizeof(value));
    next_ = at + count;
  }

  void VarintField(int number, uint64_t value) {
    Tag(number, kVarint);
    Varint(value);
  }

  void DoubleField(int number, double value) {
    Tag(number, kEightBytes);
    Fixed(value);
  }

  // A packed list, a string or a message, which is the `size` bytes that
  // write(WireWriter&) writes. A writer of its own can stay in a register.
  template <typename Write>
  void Delimited(int number, size_t size, Write write) {
    Header(number, size);
    WireWriter inner(next_);
    write(inner);
    next_ += size;
  }

  // The same if the size is not known beforehand. It needs kHeaderRoom.
  template <typename Write>
  void Delimited(int number, Write write) {
    char* const start = next_ + kHeaderRoom;
    WireWriter inner(start);
    write(inner);
    const auto size = static_cast<size_t>(inner.next_ - start);
    Header(number, size);
    std::memmove(next_, start, size);
    next_ += size;
  }

  // A header, and what writing it may spoil.
  static constexpr size_t kHeaderRoom = 24;

 private:
  static_assert(std::endian::native == std::endian::little);
  enum WireType : uint8_t { kVarint, kEightBytes, kDelimited };

  explicit WireWriter(char* next) : next_(next) {}

  void Tag(int number, WireType type) {
    Varint(static_cast<uint64_t>(number) << 3 | type);
  }

  void Header(int number, size_t size) {
    Tag(number, kDelimited);
    Varint(size);
  }

  char* next_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_WIRE_WRITER_H_
