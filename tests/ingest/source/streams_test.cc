// The layers must not care where their input is divided.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "ingest/source/archive.h"
#include "ingest/source/decode.h"
#include "tests/ingest/source/fixture.h"

namespace crashdb {
namespace {

using std::string_literals::operator""s;

// Gives its bytes in pieces of random sizes up to `largest`.
class Trickle : public ByteStream {
 public:
  Trickle(std::string bytes, size_t largest) : bytes_(std::move(bytes)), largest_(largest) {}

 private:
  absl::StatusOr<absl::string_view> Next() override {
    piece_ = bytes_.substr(0, 1 + random_() % largest_);
    bytes_.erase(0, piece_.size());
    return piece_;
  }

  std::string bytes_, piece_;
  size_t largest_;
  std::mt19937 random_{7};
};

std::string Drain(const StreamPtr& stream) {
  std::string bytes;
  const absl::Status status = stream->ForEachPiece([&](absl::string_view piece) {
    bytes.append(piece.data(), piece.size());
    return absl::OkStatus();
  });
  return status.ok() ? bytes : status.ToString();
}

// With the optional header fields that gzip, bgzip and others write.
std::string GzipWithFields(const std::string& content) {
  std::string bytes = Compress("gzip", content);
  bytes[3] = 4 | 8 | 16;
  return bytes.insert(10, "\6\0BC\2\0..job.log\0a comment\0"s);
}

TEST(StreamsTest, PeekConsumesNothing) {
  const std::string text = Noise(100);
  const auto stream = std::make_shared<Trickle>(text, 3);
  EXPECT_EQ(stream->Peek(10), text.substr(0, 10));
  EXPECT_EQ(stream->Peek(1000), text);
  EXPECT_EQ(Drain(stream), text);
}

TEST(StreamsTest, DecompressesPiecesOfAnySize) {
  const std::string text = Noise(300);
  for (const auto& [packing, part] : {std::pair(Packing::kGzip, Compress("gzip", text)),
                                      std::pair(Packing::kGzip, GzipWithFields(text)),
                                      std::pair(Packing::kZstd, Compress("zstd", text)),
                                      std::pair(Packing::kXz, Compress("xz", text))}) {
    std::string packed, plain;
    for (int i = 0; i < 20; ++i) {
      packed += part;
      plain += text;
    }
    for (const size_t largest : {1, 2, 9, 31, 500}) {
      const std::string got =
          Drain(Decompressed(std::make_shared<Trickle>(packed, largest), packing));
      EXPECT_TRUE(got == plain) << static_cast<int>(packing) << ", " << largest << ": "
                                << got.substr(0, 80);
    }
  }
}

TEST(StreamsTest, NoticesACutAtAnyByte) {
  for (const auto& [packing, filter] :
       {std::pair(Packing::kGzip, "gzip"), {Packing::kZstd, "zstd"}, {Packing::kXz, "xz"}}) {
    const std::string packed = Compress(filter, Noise(100));
    for (size_t size = 1; size < packed.size(); ++size) {
      const std::string got =
          Drain(Decompressed(std::make_shared<Trickle>(packed.substr(0, size), 50), packing));
      EXPECT_TRUE(got.starts_with("DATA_LOSS")) << filter << " cut to " << size;
    }
  }
}

TEST(StreamsTest, DecodesCharactersThatSpanPieces) {
  const std::string utf16 = "\xff\xfe\xe4\0\x13\x27\x3d\xd8\xa5\xdc!\0\n"s;
  for (const size_t largest : {1, 3, 100}) {
    EXPECT_EQ(Drain(AsUtf8(std::make_shared<Trickle>(utf16, largest))), "ä✓💥!\uFFFD");
  }
}

TEST(StreamsTest, DecodesAPieceThatOverflowsTheBuffer) {
  std::string utf16 = "\xff\xfe", utf8;
  for (size_t i = 0; i < 2 * kPieceSize; ++i) {
    utf16 += "\x13\x27";
    utf8 += "✓";
  }
  EXPECT_TRUE(Drain(AsUtf8(std::make_shared<Trickle>(utf16, utf16.size()))) == utf8);
}

}  // namespace
}  // namespace crashdb
