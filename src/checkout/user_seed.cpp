#include "checkout/user_seed.h"
#include <fcntl.h>
#include <sys/file.h>
#include <random>
#include <string>
#include "base/numbers.h"
#include "checkout/workspace.h"

namespace whyslow::checkout {

uint64_t user_seed() {
  const sys::Path path = cache_folder() / "seed";
  const sys::Fd file(::open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  ::flock(file.get(), LOCK_EX);
  if (const auto known = parse_number<uint64_t>(sys::read_all(file.get(), path.string()))) return *known;
  std::random_device device;
  const uint64_t seed = std::uniform_int_distribution<uint64_t>()(device);
  sys::write_all(sys::open_for_writing(path).get(), std::to_string(seed));
  return seed;
}

}  // namespace whyslow::checkout
