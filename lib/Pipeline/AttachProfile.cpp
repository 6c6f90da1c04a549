#include "Support/FlatFile.h"
#include "tuner/Pipeline/Passes.h"

namespace tuner {
#define GEN_PASS_DEF_ATTACHPROFILEPASS
#include "tuner/Pipeline/Passes.h.inc"
} // namespace tuner

using namespace tuner;

constexpr int64_t kFormatVersion = 1;

static FailureOr<DictionaryAttr> readProfile(StringRef path,
                                             MLIRContext *context) {
  FailureOr<std::vector<Field>> fields = readVersionedFields(
      path, kFormatVersion, "launches, as tuner-run --profile", context);
  if (failed(fields))
    return failure();
  NamedAttrList entries;
  for (const Field &field : *fields) {
    std::optional<SmallVector<double>> figures = parseMagnitudes(field, 3);
    if (!figures || field.key.empty())
      return emitError(field.loc)
             << "'" << field.key << "' must be [seconds, FLOPs, bytes]";
    entries.append(field.key, DenseF64ArrayAttr::get(context, *figures));
  }
  return entries.getDictionary(context);
}

namespace {
struct AttachProfilePass
    : tuner::impl::AttachProfilePassBase<AttachProfilePass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &dialects) const final {
    dialects.insert<TunerDialect>();
  }

  void runOnOperation() final {
    if (file.empty()) {
      emitError(getOperation().getLoc(), "--attach-profile needs file=FILE");
      return signalPassFailure();
    }
    FailureOr<DictionaryAttr> profile = readProfile(file, &getContext());
    if (failed(profile))
      return signalPassFailure();
    TunerDialect::ProfileAttrHelper(&getContext())
        .setAttr(getOperation(), *profile);
  }
};
} // namespace
