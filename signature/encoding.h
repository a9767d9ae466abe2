// The compact form in which traces and fingerprints are stored: varints and counted strings.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace crashdb {

// Encoder and Decoder have the same calls, so one function that lists a type's fields serves both.
class Encoder {
 public:
  template <typename Number>
  void Field(const Number& number) {
    auto rest = static_cast<uint64_t>(number) + 1;  // So that -1 takes one byte.
    for (; rest >= 0x80; rest >>= 7) bytes_ += static_cast<char>(rest | 0x80);
    bytes_ += static_cast<char>(rest);
  }
  void Field(const std::string& text) {
    Field(text.size());
    bytes_ += text;
  }
  template <typename Item, typename Fields>
  void List(const std::vector<Item>& items, Fields fields) {
    Field(items.size());
    for (const Item& item : items) fields(item);
  }

  std::string Take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

class Decoder {
 public:
  explicit Decoder(absl::string_view bytes) : bytes_(bytes) {}

  template <typename Number>
  void Field(Number& number) {
    uint64_t value = 0;
    bool more = true;
    for (int shift = 0; more && shift < 64 && !bytes_.empty(); shift += 7) {
      value |= static_cast<uint64_t>(bytes_.front() & 0x7f) << shift;
      more = (bytes_.front() & 0x80) != 0;
      bytes_.remove_prefix(1);
    }
    damaged_ |= more;
    number = static_cast<Number>(value - 1);
  }
  void Field(std::string& text) {
    const size_t size = Count();
    text.assign(bytes_.data(), size);
    bytes_.remove_prefix(size);
  }
  template <typename Item, typename Fields>
  void List(std::vector<Item>& items, Fields fields) {
    items.resize(Count());
    for (Item& item : items) fields(item);
  }

  bool Succeeded() const { return !damaged_ && bytes_.empty(); }

 private:
  size_t Count() {
    size_t count = 0;
    Field(count);
    damaged_ |= count > bytes_.size();
    return damaged_ ? 0 : count;
  }

  absl::string_view bytes_;
  bool damaged_ = false;
};

}  // namespace crashdb
