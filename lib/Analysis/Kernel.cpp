#include "Analysis/Kernel.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/InterleavedRange.h"

using namespace tuner;

static bool isSameFunction(Operation *lhs, Operation *rhs) {
  return lhs == rhs ||
         (lhs->getName() == rhs->getName() &&
          lhs->getName().compareOpProperties(lhs->getPropertiesStorage(),
                                             rhs->getPropertiesStorage()));
}

bool Expr::operator==(const Expr &other) const {
  return kind == other.kind && element == other.element &&
         operands == other.operands && tensor == other.tensor &&
         access == other.access && constant == other.constant &&
         isSameFunction(op, other.op);
}

ExprId Kernel::intern(Expr expr) {
  ExprId id = llvm::find(exprs, expr) - exprs.begin();
  if (id == exprs.size())
    exprs.push_back(std::move(expr));
  return id;
}

bool Kernel::variesInReducedLoops(const Store &store) const {
  return !llvm::all_of_zip(
      store.access.strides, isReduced,
      [](int64_t stride, bool reduced) { return !reduced || stride == 0; });
}

SmallVector<Value> Kernel::listTensors() const {
  llvm::SmallSetVector<Value, 8> tensors;
  for (const Expr &expr : exprs)
    if (expr.tensor)
      tensors.insert(expr.tensor);
  for (const Store &store : stores)
    tensors.insert(store.tensor);
  return llvm::to_vector(tensors);
}

static void dropUnusedExprs(Kernel &kernel) {
  SmallVector<bool> isUsed(kernel.exprs.size());
  for (const Store &store : kernel.stores)
    isUsed[store.value] = true;
  for (ExprId id = kernel.exprs.size(); id-- > 0;)
    if (isUsed[id])
      for (ExprId operand : kernel.exprs[id].operands)
        isUsed[operand] = true;

  SmallVector<Expr, 0> kept;
  SmallVector<ExprId> newIds;
  for (auto [expr, used] : llvm::zip_equal(kernel.exprs, isUsed)) {
    newIds.push_back(kept.size());
    if (!used)
      continue;
    for (ExprId &operand : expr.operands)
      operand = newIds[operand];
    kept.push_back(std::move(expr));
  }
  kernel.exprs = std::move(kept);
  for (Store &store : kernel.stores)
    store.value = newIds[store.value];
}

void Kernel::simplify() {
  dropUnusedExprs(*this);
  SmallVector<Shape *> allStrides;
  for (Expr &expr : exprs)
    if (expr.kind == Expr::Kind::Load || expr.kind == Expr::Kind::Position)
      allStrides.push_back(&expr.access.strides);
  for (Store &store : stores)
    allStrides.push_back(&store.access.strides);

  for (size_t inner = shape.size(); inner-- > 1;) {
    size_t outer = inner - 1;
    auto isContiguous = [&](const Shape *strides) {
      return (*strides)[outer] == (*strides)[inner] * shape[inner];
    };
    if (isReduced[outer] != isReduced[inner] ||
        !llvm::all_of(allStrides, isContiguous))
      continue;
    shape[inner] *= shape[outer];
    shape.erase(&shape[outer]);
    isReduced.erase(&isReduced[outer]);
    for (Shape *strides : allStrides)
      strides->erase(strides->begin() + outer);
  }

  if (!shape.empty())
    return;
  shape = {1};
  isReduced = {false};
  for (Shape *strides : allStrides)
    strides->push_back(0);
}

std::string Kernel::getSignature() const {
  SmallVector<Value> tensors = listTensors();
  std::string signature;
  llvm::raw_string_ostream stream(signature);
  auto printAccess = [&](Value tensor, const Access &access) {
    stream << llvm::find(tensors, tensor) - tensors.begin() << '@'
           << access.offset << llvm::interleaved_array(access.strides);
  };
  // Types, attributes and names are unique within a context.
  stream << llvm::interleaved_array(shape)
         << llvm::interleaved_array(isReduced);
  for (const Expr &expr : exprs) {
    stream << ';' << static_cast<int>(expr.kind)
           << expr.element.getAsOpaquePointer()
           << expr.constant.getAsOpaquePointer()
           << llvm::interleaved_array(expr.operands);
    printAccess(expr.tensor, expr.access);
    if (expr.op)
      stream << expr.op->getName()
             << expr.op->getPropertiesAsAttribute().getAsOpaquePointer();
  }
  for (const Store &store : stores) {
    stream << ';' << store.value << '>';
    printAccess(store.tensor, store.access);
  }
  return signature;
}
