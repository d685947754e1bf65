#pragma once

#include <cstdint>

#include "base/id.h"
#include "formats/common/shown_names.h"
#include "profile/builder.h"

// Valgrind's tools list cost by file and function, so code that was inlined from other files splits a function into
// pieces, which look just like separate static functions of one name. This puts the pieces back together.
namespace whyslow::formats {

using PieceId = Id<struct PieceTag>;

struct Piece {
  enum class Role : uint8_t {
    kUnsure,      // Judged by its file and its lines.
    kDefinition,  // The input shows that a function starts in this file.
    kFragment,    // The input shows that none does.
  };

  profile::StringId symbol;
  profile::ObjectId object;
  profile::StringId file;
  uint32_t entry_line = 0;
  Role role = Role::kUnsure;
  uint32_t own_lines = 0;     // Lines that only this piece has cost on.
  uint32_t shared_lines = 0;  // Lines that a function of another name has too: the mark of inlined code.
  uint64_t weight = 0;        // Breaks ties.
};

// Adds the functions to `builder`, which holds the pieces' strings, and says which one each piece belongs to.
IdVector<PieceId, profile::FunctionId> join_pieces(const IdVector<PieceId, Piece>& pieces, ShownNames& shown,
                                                   profile::Builder& builder);

}  // namespace whyslow::formats
