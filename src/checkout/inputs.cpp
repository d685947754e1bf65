#include "checkout/inputs.h"

#include <fmt/core.h>
#include <glob.h>

#include <fstream>

#include "base/error.h"
#include "sys/interrupt.h"

namespace whyslow::checkout {
namespace {

std::vector<sys::Path> expand(const sys::Path& folder, const std::string& pattern) {
  if (std::filesystem::exists(folder / pattern)) return {folder / pattern};
  std::string escaped;
  for (const char letter : folder.string()) escaped += letter == '/' ? "/" : std::string{'\\', letter};
  glob_t found{};
  ::glob((escaped + "/" + pattern).c_str(), 0, nullptr, &found);
  std::vector<sys::Path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

bool have_same_bytes(const sys::Path& a, const sys::Path& b) {
  if (std::filesystem::file_size(a) != std::filesystem::file_size(b)) return false;
  std::ifstream first(a, std::ios::binary);
  std::ifstream second(b, std::ios::binary);
  std::string ours(1 << 16, 0);
  std::string theirs = ours;
  while (first && ours == theirs) {
    first.read(ours.data(), static_cast<std::streamsize>(ours.size()));
    second.read(theirs.data(), static_cast<std::streamsize>(theirs.size()));
  }
  return ours == theirs;
}

// Writes only what differs.
void mirror(const sys::Path& from, const sys::Path& to) {
  namespace fs = std::filesystem;
  sys::throw_if_interrupted();
  // A tracked link already leads to the user's file, which must not be written.
  if (fs::exists(to) && fs::equivalent(from, to)) return;
  if (fs::symlink_status(to).type() != fs::status(from).type()) sys::remove_tree(to);
  if (fs::is_directory(from)) {
    sys::make_folders(to);
    for (const auto& entry : std::vector(fs::directory_iterator(to), {})) {
      if (!fs::exists(from / entry.path().filename())) sys::remove_tree(entry.path());
    }
    for (const auto& entry : fs::directory_iterator(from)) mirror(entry.path(), to / entry.path().filename());
  } else if (fs::is_regular_file(from) && !(fs::exists(to) && have_same_bytes(from, to))) {
    sys::make_folders(to.parent_path());
    fs::remove(to);
    fs::copy_file(from, to);
  }
}

}  // namespace

std::vector<sys::Path> find_inputs(const std::vector<std::string>& patterns, const sys::Path& root,
                                   const sys::Path& project) {
  std::vector<sys::Path> inputs;
  for (const std::string& pattern : patterns) {
    const std::vector<sys::Path> found = expand(project, pattern);
    if (found.empty()) {
      throw input_error(fmt::format("the input `{}` does not exist in {}", pattern, project.string()),
                        "Create it, or correct `inputs` in whyslow.toml.");
    }
    for (const sys::Path& path : found) {
      const sys::Path relative = path.lexically_normal().lexically_relative(root);
      if (*relative.begin() == ".." || *relative.begin() == "." || *relative.begin() == ".git") {
        throw input_error(fmt::format("the input `{}` is not a part of the work tree", pattern),
                          "Name files or folders inside it. Commands can use others by their absolute path.");
      }
      inputs.push_back(relative);
    }
  }
  return inputs;
}

void copy_input(const sys::Path& input, const sys::Path& work_tree, const sys::Path& checkout) {
  namespace fs = std::filesystem;
  // A tracked link already leads to the user's file, which must not be written.
  if (fs::exists(checkout / input) && fs::equivalent(work_tree / input, checkout / input)) return;
  // Nor may any other file be written through a link on the way that leaves the checkout. The link itself gives way.
  sys::Path folder = checkout;
  for (const sys::Path& part : (checkout / input / "..").lexically_normal().lexically_relative(checkout)) {
    if (!fs::is_symlink(folder /= part)) continue;
    std::error_code is_broken;
    const sys::Path inside = fs::canonical(folder, is_broken).lexically_relative(fs::canonical(checkout));
    if (is_broken || *inside.begin() == "..") fs::remove(folder);
  }
  // With a slash at its end, a path would lead through a link in place of naming it.
  mirror(work_tree / input, checkout / (input.has_filename() ? input : input.parent_path()));
}

}  // namespace whyslow::checkout
