// What reports and frames show about a death. None of it depends on a project's signing rules.
#pragma once

#include <string>
#include <vector>

#include "ingest/scanner/fold/death.h"

namespace crashdb {

// Whether a death of `cause` can end with a signal or an exit status of kind `ending`.
bool CanEndAs(const Trace& cause, Kind ending);

// Whether an exception may stand for a death of this kind.
bool IsThrown(Kind kind);

// Takes over the kind and the message of `other`, if they say more.
void Refine(Trace& trace, const Trace& other);

// The kind that frames such as abort or __assert_fail show; kUnknown if none does.
Kind KindOfFrames(const std::vector<Frame>& frames);

// Whether a Windows debugger stopped the program itself, as it does at the start.
bool IsDebuggersOwnStop(const std::vector<Frame>& frames);

// Whether a stack is so deep in one recursion that it must have overflowed.
bool IsRunawayRecursion(const std::vector<Frame>& frames);

// How likely an unmarked thread is to be the one that died: higher is likelier.
int Suspicion(const std::vector<Frame>& frames, Kind kind);

// The innermost test function's name; empty if there is none.
std::string TestOfFrames(const std::vector<Frame>& frames);

// Whether this is only a test's own failed expectation, or a program's request to exit.
bool IsExpectation(const Trace& trace, const std::vector<Frame>& frames);

// An exception that only tells of a child's death becomes an echo. Returns false if it tells
// nothing at all.
bool ReadLauncherException(Report& report);

// Whether a GPU error of this wording stays with its process, and so fails every later call.
bool IsSticky(const Trace& trace);

// Whether two runners' names can mean one test: "Books.test_x" and "t.py::Books::test_x" do.
bool SameTest(absl::string_view a, absl::string_view b);

// The letters of a message, which ranks and repeats share though their numbers differ.
std::string Letters(absl::string_view message);

}  // namespace crashdb
