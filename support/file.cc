#include "support/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace crashdb {

void Descriptor::Close() {
  if (valid()) close(std::exchange(fd_, -1));
}

absl::StatusOr<Descriptor> OpenFile(const std::string& path, int flags, int mode) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file.valid()) return ErrnoError(path);
  return file;
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  ASSIGN_OR_RETURN(const Descriptor file, OpenFile(path, O_RDONLY));
  std::string content;
  std::array<char, 1 << 16> buffer;
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()))) {
    if (size < 0) return ErrnoError(path);
    content.append(buffer.data(), size);
  }
  return content;
}

absl::Status WriteFile(const std::string& path, absl::string_view content) {
  ASSIGN_OR_RETURN(const Descriptor file, OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC));
  return WithContext(WriteAll(file.get(), content), path);
}

absl::Status WriteAll(int fd, absl::string_view content) {
  while (!content.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(fd, content.data(), content.size()));
    if (size < 0) return ErrnoError("cannot write");
    content.remove_prefix(size);
  }
  return absl::OkStatus();
}

}  // namespace crashdb
