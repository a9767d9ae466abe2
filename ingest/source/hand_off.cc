#include "ingest/source/hand_off.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

namespace crashdb {
namespace {

// A stream that one thread fills while another reads it.
class Pipe : public ByteStream {
 public:
  // Waits for room. Fails once the reader has left.
  absl::Status Write(std::string block) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return blocks_.size() < kMaxBlocks || abandoned_; });
    if (abandoned_) return absl::CancelledError();
    blocks_.push_back(std::move(block));
    changed_.notify_one();
    return absl::OkStatus();
  }

  // The reader gets `status` after the last block.
  void End(absl::Status status) {
    const std::lock_guard lock(mutex_);
    end_ = std::move(status);
    changed_.notify_one();
  }

  void Abandon() {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    changed_.notify_one();
  }

 private:
  static constexpr size_t kMaxBlocks = 4;

  absl::StatusOr<absl::string_view> Next() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !blocks_.empty() || end_.has_value(); });
    if (blocks_.empty()) {
      RETURN_IF_ERROR(*end_);
      return "";
    }
    reading_ = std::move(blocks_.front());
    blocks_.pop_front();
    changed_.notify_one();
    return reading_;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> blocks_;
  std::optional<absl::Status> end_;
  bool abandoned_ = false;
  std::string reading_;
};

}  // namespace

void HandOff(StreamPtr stream, Executor& executor,
             std::function<void(StreamPtr, Worker&)> consume) {
  if (!executor.IsParallel()) {
    executor.Submit(0, [&](Worker& worker) { consume(std::move(stream), worker); });
    return;
  }
  const auto pipe = std::make_shared<Pipe>();
  Task task = [pipe, consume = std::move(consume)](Worker& worker) {
    consume(pipe, worker);
    pipe->Abandon();
  };
  // A short stream goes whole into a batch. A long one needs its reader to start.
  std::string block;
  const absl::Status status = stream->ForEachPiece([&](absl::string_view piece) {
    block.append(piece.data(), piece.size());
    if (block.size() < Executor::kUrgent) return absl::OkStatus();
    if (task) executor.Submit(Executor::kUrgent, std::exchange(task, nullptr));
    RETURN_IF_ERROR(pipe->Write(std::exchange(block, {})));
    block.reserve(Executor::kUrgent + kPieceSize);
    return absl::OkStatus();
  });
  const size_t rest = block.size();
  if (rest > 0) pipe->Write(std::move(block)).IgnoreError();
  pipe->End(status);
  if (task) executor.Submit(rest, std::move(task));
}

}  // namespace crashdb
