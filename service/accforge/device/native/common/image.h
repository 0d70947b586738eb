// A shared library of generated code. Loading it runs none of that code.
#pragma once

#include <string>
#include <vector>

#include "device.h"

namespace accforge {

class Image {
 public:
  struct Symbol {
    enum Kind { function, object, thread_local_object } kind;
    std::string name;
    Extent extent;  // for a thread-local object, `begin` is an offset into the image's thread-local storage
  };

  explicit Image(const std::string &path);

  // Runs the static initializers, which image.ld hides from the dynamic loader.
  void initialize() const;
  const std::vector<Symbol> &symbols() const { return symbols_; }
  const Symbol *find_symbol(const std::string &name) const;

  template <class Function> Function *get_function(const std::string &name) const {
    return reinterpret_cast<Function *>(require_symbol(name).extent.begin);
  }
  const Symbol &require_symbol(const std::string &name) const;
  // Makes the code use `address` for a variable that the image exports. It must be linked with `-z norelro`.
  void redirect_symbol(const std::string &name, Address address) const;

 private:
  // A slot in which the dynamic loader put a symbol's address plus `addend`.
  struct Relocation {
    std::string name;
    Address slot;
    std::int64_t addend;
  };

  std::vector<Relocation> relocations_;
  std::vector<Symbol> symbols_;
  Extent initializers_;
};

}  // namespace accforge
