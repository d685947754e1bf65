#include "formats/valgrind/function_pieces.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/hash.h"
#include "base/text.h"
#include "names/short_name.h"

namespace whyslow::formats {
namespace {

using namespace profile;

std::string_view extension_of(std::string_view path) {
  const std::string_view name = base_name(path);
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? std::string_view() : name.substr(dot + 1);
}

// Headers, and the files of languages that inline across files and whose symbols name their module.
bool lends_code(std::string_view path) {
  constexpr std::array<std::string_view, 18> kExtensions{"",    "h",   "H",   "hh",  "hpp", "hxx",
                                                         "h++", "tcc", "tpp", "inl", "ipp", "inc",
                                                         "def", "rs",  "go",  "zig", "d",   "swift"};
  return std::ranges::find(kExtensions, extension_of(path)) != kExtensions.end();
}

bool is_toolchain_file(std::string_view path) {
  constexpr std::array<std::string_view, 8> kFolders{"/rustc/",  "/usr/include/", "/usr/lib/",   "/include/c++/",
                                                     "/.cargo/", "/rustlib/",     "/rust/deps/", "/src/libcore/"};
  return std::ranges::any_of(kFolders, [path](std::string_view folder) { return contains(path, folder); });
}

// A program can have only one function of this name.
bool is_unique_name(std::string_view symbol) {
  const std::string_view head = symbol.substr(0, symbol.find_first_of("<("));
  return symbol == "main" || (contains(head, "::") && !contains(symbol, "(anonymous namespace)"));
}

// How deep a scope of the symbol the file is named after; 0 if none. For app::wire::codec::encode, codec.rs beats
// wire/mod.rs.
size_t scope_affinity(std::string_view path, std::string_view symbol) {
  std::string_view stem = base_name(path);
  const std::string_view folder = path.substr(0, path.size() - std::min(path.size(), stem.size() + 1));
  const std::string_view scopes = symbol.substr(0, symbol.find_first_of("<( ", 1));
  if (stem == "main.rs" || stem == "lib.rs") {
    // The root of a crate, whose own functions have one scope.
    return !is_toolchain_file(path) && std::ranges::count(names::short_name(scopes), ':') == 2 ? 1 : 0;
  }
  stem = stem == "mod.rs" ? base_name(folder) : stem.substr(0, stem.find('.'));
  const size_t at = ("::" + std::string(scopes)).rfind("::" + std::string(stem) + "::");
  return stem.empty() || at == std::string::npos ? 0 : at + 1;
}

class PieceJoiner {
 public:
  PieceJoiner(const IdVector<PieceId, Piece>& pieces, const Profile& names)
      : pieces_(pieces), names_(names), owners_(pieces.size()) {}

  IdVector<PieceId, PieceId> find_owners() && {
    std::vector<std::pair<StringId, PieceId>> by_symbol;
    by_symbol.reserve(pieces_.size());
    for (const PieceId id : pieces_.ids()) by_symbol.emplace_back(pieces_[id].symbol, id);
    std::ranges::sort(by_symbol);
    std::vector<PieceId> group;
    for (size_t index = 0; index < by_symbol.size(); ++index) {
      const auto [symbol, id] = by_symbol[index];
      owners_[id] = id;
      group.push_back(id);
      if (index + 1 < by_symbol.size() && by_symbol[index + 1].first == symbol) continue;
      // Functions without a name have nothing in common.
      if (group.size() > 1 && symbol) join_namesakes(group);
      group.clear();
    }
    return std::move(owners_);
  }

 private:
  bool defines(const Piece& piece) const {
    if (piece.role != Piece::Role::kUnsure) return piece.role == Piece::Role::kDefinition;
    return !lends_code(names_.text(piece.file)) && piece.shared_lines <= piece.own_lines &&
           !is_unique_name(names_.text(piece.symbol));
  }

  auto plausibility(PieceId id) const {
    const Piece& piece = pieces_[id];
    const std::string_view file = names_.text(piece.file);
    return std::tuple(!file.empty(), !lends_code(file), scope_affinity(file, names_.text(piece.symbol)),
                      !is_toolchain_file(file), piece.own_lines, piece.weight, file);
  }

  // A fragment joins the one definition that it can belong to. Where there are several, a guess would put cost in the
  // wrong function, so the fragments become a function of their own, as they do where there is none.
  void join_namesakes(std::span<const PieceId> group) {
    struct Candidates {
      PieceId last;
      size_t count = 0;
    };
    Candidates anywhere;
    HashMap<StringId, Candidates> by_file;
    HashMap<ObjectId, Candidates> by_object;
    std::vector<PieceId> fragments;
    for (const PieceId id : group) {
      if (!defines(pieces_[id])) {
        fragments.push_back(id);
        continue;
      }
      for (Candidates* set : {&anywhere, &by_file[pieces_[id].file], &by_object[pieces_[id].object]}) {
        *set = {id, set->count + 1};
      }
    }
    HashMap<ObjectId, PieceId> best_orphan;
    std::vector<PieceId> orphans;
    for (const PieceId id : fragments) {
      const Piece& piece = pieces_[id];
      const Candidates homes = piece.object                    ? by_object[piece.object]
                               : by_file[piece.file].count > 0 ? by_file[piece.file]
                                                               : anywhere;
      if (homes.count == 1) {
        owners_[id] = homes.last;
        continue;
      }
      orphans.push_back(id);
      PieceId& best = best_orphan[piece.object];
      if (!best || plausibility(id) > plausibility(best)) best = id;
    }
    for (const PieceId id : orphans) owners_[id] = best_orphan[pieces_[id].object];
  }

  const IdVector<PieceId, Piece>& pieces_;
  const Profile& names_;
  IdVector<PieceId, PieceId> owners_;
};

}  // namespace

IdVector<PieceId, FunctionId> join_pieces(const IdVector<PieceId, Piece>& pieces, ShownNames& shown, Builder& builder) {
  const auto owners = PieceJoiner(pieces, builder.peek()).find_owners();
  builder.reserve_functions(pieces.size());
  IdVector<PieceId, FunctionId> functions(pieces.size());
  for (const PieceId id : pieces.ids()) {
    FunctionId& function = functions[owners[id]];
    if (!function) {
      const Piece& owner = pieces[owners[id]];
      function =
          builder.function({shown.name_of(owner.symbol), owner.symbol, owner.object, owner.file, owner.entry_line});
    }
    functions[id] = function;
  }
  return functions;
}

}  // namespace whyslow::formats
