#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/Target/Cpp/CppEmitter.h"

extern "C" bool ttlTranslateToCpp(MlirOperation op, MlirStringCallback append, void *text) {
  mlir::detail::CallbackOstream stream(append, text);
  return mlir::succeeded(mlir::emitc::translateToCpp(unwrap(op), stream));
}
