#include "ingest/source/work_queue.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <iterator>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace crashdb {
namespace {

// Waking a thread costs as much as reading a small log, so both directions go in batches.
constexpr size_t kTasksPerBatch = 64;
constexpr size_t kWeightPerHandOver = 256;

constexpr size_t kMaxWaitingBatches = 8;
constexpr size_t kMaxWaitingWeight = 4096;
constexpr std::chrono::milliseconds kTick(100);

struct Results {
  std::vector<std::function<void()>> deliveries;
  size_t weight = 0;
};

struct Batch {
  std::vector<Task> tasks;
  Results results;
  bool finished = false;
};

class Queue : public Executor {
 public:
  explicit Queue(size_t threads) : max_workers_(threads) {}

  bool IsParallel() const override { return true; }

  void Submit(uint64_t bytes, Task task) override {
    filling_.push_back(std::move(task));
    filling_bytes_ += std::min(bytes, kUrgent);
    if (filling_.size() == kTasksPerBatch || filling_bytes_ >= kUrgent) Dispatch();
  }

  // Called by the producer after its last task.
  void Close() {
    if (!filling_.empty()) Dispatch();
    {
      const std::lock_guard lock(mutex_);
      closed_ = true;
      work_ready_.notify_all();
      results_ready_.notify_one();
    }
    workers_.clear();
  }

  void Consume(const std::function<void()>& tick) {
    Results results;
    while (TakeResults(results)) {
      for (auto& delivery : results.deliveries) std::exchange(delivery, nullptr)();
      tick();
    }
  }

 private:
  class Thread : public Worker {
   public:
    Thread(Queue& queue, size_t index) : queue_(queue), index_(index) {}

    void Run() {
      while ((batch_ = queue_.TakeBatch()) != nullptr) {
        for (Task& task : batch_->tasks) std::exchange(task, nullptr)(*this);
        queue_.HandOver(*batch_, std::exchange(results_, {}), /*finished=*/true);
      }
    }

    size_t index() const override { return index_; }

    void Deliver(size_t weight, std::function<void()> delivery) override {
      results_.deliveries.push_back(std::move(delivery));
      results_.weight += weight;
      if (results_.weight < kWeightPerHandOver) return;
      queue_.HandOver(*batch_, std::exchange(results_, {}), /*finished=*/false);
    }

   private:
    Queue& queue_;
    size_t index_;
    Batch* batch_ = nullptr;
    Results results_;
  };

  void Dispatch() {
    if (const size_t index = workers_.size(); index < max_workers_) {
      workers_.emplace_back([this, index] { Thread(*this, index).Run(); });
    }
    filling_bytes_ = 0;
    std::unique_lock lock(mutex_);
    room_for_work_.wait(lock, [this] { return unstarted_ < kMaxWaitingBatches; });
    batches_.push_back({.tasks = std::exchange(filling_, {})});
    ++unstarted_;
    work_ready_.notify_one();
  }

  // Null when no more will come.
  Batch* TakeBatch() {
    std::unique_lock lock(mutex_);
    work_ready_.wait(lock, [this] { return unstarted_ > 0 || closed_; });
    if (unstarted_ == 0) return nullptr;
    room_for_work_.notify_one();
    return &batches_[batches_.size() - unstarted_--];
  }

  void HandOver(Batch& batch, Results results, bool finished) {
    std::unique_lock lock(mutex_);
    const auto is_oldest = [&] { return &batch == &batches_.front(); };
    room_for_results_.wait(lock, [&] {
      return waiting_weight_ < kMaxWaitingWeight || (is_oldest() && batch.results.weight == 0);
    });
    std::ranges::move(results.deliveries, std::back_inserter(batch.results.deliveries));
    batch.results.weight += results.weight;
    waiting_weight_ += results.weight;
    batch.finished = finished;
    if (is_oldest()) results_ready_.notify_one();
  }

  // Leaves `results` empty if none came within a tick. False when no more will come.
  bool TakeResults(Results& results) {
    std::unique_lock lock(mutex_);
    results_ready_.wait_for(lock, kTick, [this] {
      if (batches_.empty()) return closed_;
      return batches_.front().finished || !batches_.front().results.deliveries.empty();
    });
    results = {};
    if (batches_.empty()) return !closed_;
    std::swap(results, batches_.front().results);
    waiting_weight_ -= results.weight;
    if (batches_.front().finished) batches_.pop_front();
    room_for_results_.notify_all();
    return true;
  }

  // The producer's own.
  const size_t max_workers_;
  std::vector<std::jthread> workers_;
  std::vector<Task> filling_;
  uint64_t filling_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable work_ready_, room_for_work_, results_ready_, room_for_results_;
  std::deque<Batch> batches_;  // Oldest first; the last `unstarted_` have no thread yet.
  size_t unstarted_ = 0;
  size_t waiting_weight_ = 0;
  bool closed_ = false;
};

}  // namespace

void RunInOrder(size_t threads, const std::function<void(Executor&)>& produce,
                const std::function<void()>& tick) {
  Queue queue(threads);
  const std::jthread producer([&] {
    produce(queue);
    queue.Close();
  });
  queue.Consume(tick);
}

}  // namespace crashdb
