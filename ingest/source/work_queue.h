// Runs tasks on several threads, and hands their results to one thread in the order in which the
// tasks were submitted. Both the waiting tasks and the waiting results are bounded.
//
// It cannot deadlock: tasks start in order, so the oldest unfinished one is always running, and
// that one may always deliver.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace crashdb {

class Worker;
using Task = std::function<void(Worker&)>;

// Something that runs tasks.
class Executor {
 public:
  virtual ~Executor() = default;

  // `bytes` is about how much the task reads; small tasks travel in batches. A task of kUrgent
  // bytes never waits for a batch to fill.
  virtual void Submit(uint64_t bytes, Task task) = 0;
  static constexpr uint64_t kUrgent = 1 << 20;

  // Whether tasks run on other threads, and so after Submit has returned.
  virtual bool IsParallel() const = 0;
};

// A task's view of its thread. Tasks submitted to it run at once.
class Worker : public Executor {
 public:
  void Submit(uint64_t /*bytes*/, Task task) final { task(*this); }
  bool IsParallel() const final { return false; }

  // From 0 up to the number of threads, for state that is kept for each.
  virtual size_t index() const = 0;

  // Has `delivery` called on the thread that called RunInOrder. `weight` is the memory that it
  // holds, in units of one crash.
  virtual void Deliver(size_t weight, std::function<void()> delivery) = 0;
};

// Calls `produce` on a thread of its own, and returns when all its tasks have run and delivered.
// `tick` is called between deliveries, and at least ten times a second.
void RunInOrder(size_t threads, const std::function<void(Executor&)>& produce,
                const std::function<void()>& tick);

}  // namespace crashdb
