#include "dispatch/kernel.h"

#include <cxxabi.h>
#include <elf.h>

#include <cstring>

#include "common/fault.h"

namespace emulator {
namespace {

// The ELF header is loaded too, at the start of the segment that holds the descriptors. Zero if there is none.
u64 find_code_object(PageTable& pages, u64 address) {
  for (address -= address % page_size; const u8* page = pages.find(address); address -= page_size)
    if (!std::memcmp(page, ELFMAG, SELFMAG)) return address;
  return 0;
}

u64 dynamic_entry(PageTable& pages, u64 base, i64 tag) {
  const auto& header = pages.at<Elf64_Ehdr>(base);
  for (u32 i = 0; i < header.e_phnum; i++) {
    const auto& segment = pages.at<Elf64_Phdr>(base + header.e_phoff + i * sizeof(Elf64_Phdr));
    for (u64 offset = 0; segment.p_type == PT_DYNAMIC && offset < segment.p_filesz; offset += sizeof(Elf64_Dyn)) {
      const auto& entry = pages.at<Elf64_Dyn>(base + segment.p_vaddr + offset);
      if (entry.d_tag == tag) return entry.d_un.d_val;
    }
  }
  return 0;
}

}  // namespace

std::string kernel_symbol(PageTable& pages, u64 descriptor_address) {
  u64 base = find_code_object(pages, descriptor_address);
  if (!base) return "(a copy or fill shader of the runtime)";
  u64 names = dynamic_entry(pages, base, DT_STRTAB);
  // The symbols have no count of their own, but their names follow them.
  for (u64 offset = dynamic_entry(pages, base, DT_SYMTAB); offset < names; offset += sizeof(Elf64_Sym)) {
    const auto& symbol = pages.at<Elf64_Sym>(base + offset);
    if (base + symbol.st_value != descriptor_address) continue;
    std::string name;
    while (char letter = pages.at<char>(base + names + symbol.st_name + name.size())) name += letter;
    if (name.ends_with(".kd")) return name.substr(0, name.size() - 3);
  }
  return format("(the kernel at %#lx)", descriptor_address);
}

std::string demangle(const std::string& symbol) {
  char* text = symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string name = text ? text : symbol;
  std::free(text);
  return name;
}

}  // namespace emulator
