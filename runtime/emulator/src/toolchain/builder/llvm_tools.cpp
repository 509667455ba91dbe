// clang's front end and lld as functions, since neither has a C API. Both report on stderr.

#include <clang/Basic/Stack.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <lld/Common/Driver.h>

LLD_HAS_DRIVER(elf)

// Takes the arguments of `clang -cc1`, and writes bitcode.
extern "C" bool ttlCompile(const char *const *arguments, size_t count) {
    clang::noteBottomOfStack();
    clang::DiagnosticOptions options;
    clang::TextDiagnosticPrinter printer(llvm::errs(), options);
    clang::DiagnosticsEngine ofArguments(clang::DiagnosticIDs::create(), options, &printer, false);
    auto invocation = std::make_shared<clang::CompilerInvocation>();
    if (!clang::CompilerInvocation::CreateFromArgs(*invocation, {arguments, count}, ofArguments)) {
        return false;
    }
    clang::CompilerInstance compiler(invocation);
    compiler.createVirtualFileSystem();
    compiler.createDiagnostics();
    // It would count the errors there.
    compiler.setVerboseOutputStream(llvm::nulls());
    clang::EmitBCAction action;
    return compiler.ExecuteAction(action);
}

// Takes the arguments of `ld.lld`, after its name.
extern "C" bool ttlLink(const char *const *arguments, size_t count) {
    std::vector<const char *> line = {"ld.lld"};
    line.insert(line.end(), arguments, arguments + count);
    return lld::elf::link(line, llvm::outs(), llvm::errs(), false, false);
}

// lld registers every back end, for link-time optimisation. These empty functions keep the linker
// from taking any but RISC-V's out of LLVM's archives, which would double the size of `ttlc`.
#define EMPTY(function) extern "C" __attribute__((weak)) void function() {}
#define WITHOUT_BACK_END(name)              \
    EMPTY(LLVMInitialize##name##Target)     \
    EMPTY(LLVMInitialize##name##TargetInfo) \
    EMPTY(LLVMInitialize##name##TargetMC)   \
    EMPTY(LLVMInitialize##name##AsmPrinter) \
    EMPTY(LLVMInitialize##name##AsmParser)  \
    EMPTY(LLVMInitialize##name##Disassembler)
#include "other_back_ends.def"
