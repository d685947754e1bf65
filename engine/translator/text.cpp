#include "translator/text.h"

#include "core/kernel.h"

namespace engine {

int64_t Path::read_from_program(Addr text) {
  const int64_t length = length_of_text_at(text, kLongest + 1);
  if (length < 0) return -EFAULT;
  if (length > static_cast<int64_t>(kLongest)) return -ENAMETOOLONG;
  size_ = 0;
  add({pointer_at<const char>(text), static_cast<size_t>(length)});
  return 0;
}

int64_t Path::read_link(const char* link) {
  const int64_t length = system_call(SYS_readlink, link, letters_.data(), kLongest);
  size_ = std::max<int64_t>(length, 0);
  letters_[size_] = '\0';
  return length;
}

Path path_of_descriptor(int descriptor) {
  Path path;
  path.read_link(Path("/proc/thread-self/fd/", static_cast<uint64_t>(descriptor)).c_str());
  return path;
}

const char* lasting_copy(std::string_view text) {
  char* copy = allocate_zeroed<char>(text.size() + 1);
  std::ranges::copy(text, copy);
  return copy;
}

}  // namespace engine
