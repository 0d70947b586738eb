#include "image.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <fstream>

#include "report.h"

namespace accforge {
namespace {

// The linker wrote the file, so its tables are trusted.
class ElfFile {
 public:
  template <class Entry> struct Table {
    const Entry *first;
    std::size_t count;
    const Entry *begin() const { return first; }
    const Entry *end() const { return first + count; }
  };

  explicit ElfFile(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) fail_with_errno("read a compiled module");
    bytes_ = concat(file.rdbuf());
  }

  Table<Elf64_Shdr> sections() const { return {get_pointer<Elf64_Shdr>(header().e_shoff), header().e_shnum}; }
  template <class Entry> Table<Entry> get_entries(const Elf64_Shdr &section) const {
    return {get_pointer<Entry>(section.sh_offset), section.sh_size / sizeof(Entry)};
  }
  const char *get_string(std::size_t table, std::size_t offset) const {
    return get_pointer<char>(sections().first[table].sh_offset + offset);
  }
  std::string_view get_section_name(const Elf64_Shdr &section) const {
    return get_string(header().e_shstrndx, section.sh_name);
  }

 private:
  template <class T> const T *get_pointer(std::size_t offset) const {
    return reinterpret_cast<const T *>(&bytes_[offset]);
  }
  const Elf64_Ehdr &header() const { return *get_pointer<Elf64_Ehdr>(0); }

  std::string bytes_;
};

bool runs_code_when_loaded(const ElfFile &file, const Elf64_Shdr &section) {
  if (section.sh_type == SHT_DYNAMIC)
    for (const Elf64_Dyn &entry : file.get_entries<Elf64_Dyn>(section))
      if (entry.d_tag == DT_INIT || entry.d_tag == DT_INIT_ARRAY || entry.d_tag == DT_PREINIT_ARRAY) return true;
  if (section.sh_type == SHT_SYMTAB)
    for (const Elf64_Sym &symbol : file.get_entries<Elf64_Sym>(section))
      if (ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC) return true;
  return false;
}

Address load_library(const std::string &path) {
  void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  link_map *map = nullptr;
  if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map)) {
    std::string reason = dlerror();
    if (reason.find(" map ") != std::string::npos)
      fail("out of memory: the program's globals do not fit", FailureKind::limit);
    fail("cannot load a module: " + reason, FailureKind::internal);
  }
  return map->l_addr;
}

}  // namespace

Image::Image(const std::string &path) {
  ElfFile file(path);
  for (const Elf64_Shdr &section : file.sections())
    if (runs_code_when_loaded(file, section))
      fail("the program has code that would run before it is confined", FailureKind::unsupported);

  Address base = load_library(path);
  for (const Elf64_Shdr &section : file.sections()) {
    if (file.get_section_name(section) == ".accforge_init") initializers_ = {base + section.sh_addr, section.sh_size};
    if (section.sh_type == SHT_RELA && section.sh_link) {
      const Elf64_Shdr &table = file.sections().first[section.sh_link];
      for (const Elf64_Rela &entry : file.get_entries<Elf64_Rela>(section)) {
        const Elf64_Sym &symbol = file.get_entries<Elf64_Sym>(table).first[ELF64_R_SYM(entry.r_info)];
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT)
          relocations_.push_back(
              {file.get_string(table.sh_link, symbol.st_name), base + entry.r_offset, entry.r_addend});
      }
    }
    if (section.sh_type != SHT_SYMTAB) continue;
    for (const Elf64_Sym &symbol : file.get_entries<Elf64_Sym>(section)) {
      if (symbol.st_shndx == SHN_UNDEF) continue;
      const char *name = file.get_string(section.sh_link, symbol.st_name);
      switch (ELF64_ST_TYPE(symbol.st_info)) {
        case STT_FUNC: symbols_.push_back({Symbol::function, name, {base + symbol.st_value, symbol.st_size}}); break;
        case STT_OBJECT: symbols_.push_back({Symbol::object, name, {base + symbol.st_value, symbol.st_size}}); break;
        case STT_TLS: symbols_.push_back({Symbol::thread_local_object, name, {symbol.st_value, symbol.st_size}}); break;
      }
    }
  }
}

void Image::initialize() const {
  using Initializer = void (*)();
  for (Address slot = initializers_.begin; slot < initializers_.end(); slot += sizeof(Initializer))
    (*to_pointer<Initializer>(slot))();
}

void Image::redirect_symbol(const std::string &name, Address address) const {
  for (const Relocation &relocation : relocations_)
    if (relocation.name == name) *to_pointer<Address>(relocation.slot) = address + relocation.addend;
}

const Image::Symbol *Image::find_symbol(const std::string &name) const {
  for (const Symbol &symbol : symbols_)
    if (symbol.name == name) return &symbol;
  return nullptr;
}

const Image::Symbol &Image::require_symbol(const std::string &name) const {
  const Symbol *symbol = find_symbol(name);
  if (!symbol) fail(concat("a compiled module lacks '", name, "'"), FailureKind::internal);
  return *symbol;
}

}  // namespace accforge
