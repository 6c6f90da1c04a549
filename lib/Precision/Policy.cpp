#include "Precision/Policy.h"

#include "Support/FlatFile.h"
#include "Support/Names.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

using namespace tuner;

constexpr int64_t kPolicyVersion = 1;

constexpr StringLiteral kStableHLO =
#include "tuner/Precision/StableHLO.inc"
    ;

template <typename T>
using Words = std::initializer_list<std::pair<StringLiteral, T>>;

/// Sets `meaning` to that of the field's one word.
template <typename T>
static LogicalResult readWord(const Field &field, Words<T> words, T &meaning) {
  std::string given = llvm::join(field.values, ", ");
  SmallVector<std::string> known;
  for (const auto &[word, value] : words) {
    known.emplace_back(word);
    if (word.equals_insensitive(given)) {
      meaning = value;
      return success();
    }
  }
  return emitError(field.loc)
         << "'" << field.key << "' must be one of " << llvm::join(known, ", ")
         << ", got '" << given << "'" << suggest(given, known);
}

static LogicalResult readList(const Field &field, PrecisionList &list) {
  using enum PrecisionList;
  return readWord<PrecisionList>(field,
                                 {{"white", White},
                                  {"gray", Gray},
                                  {"black", Black},
                                  {"extra-black", ExtraBlack}},
                                 list);
}

static std::optional<Slots> parseSlots(StringRef text) {
  text = text.trim();
  if (text.consume_front("(") != text.consume_back(")"))
    return std::nullopt;
  text = text.trim();
  Slots slots{{}, text.consume_back("...")};
  if (text.empty() && !slots.repeats)
    return slots;
  for (StringRef word : llvm::split(text, ',')) {
    word = word.trim();
    if (word.equals_insensitive("T"))
      slots.kinds.push_back(Slots::Shared);
    else if (word.equals_insensitive("any"))
      slots.kinds.push_back(Slots::Any);
    else if (word == "_")
      slots.kinds.push_back(Slots::Fixed);
    else
      return std::nullopt;
  }
  return slots;
}

static LogicalResult readTypes(const Field &field, Rule &rule) {
  std::string text = llvm::join(field.values, ", ");
  auto [before, after] = StringRef(text).split("->");
  std::optional<Slots> operands = parseSlots(before);
  std::optional<Slots> results = parseSlots(after);
  if (after.empty() || !operands || !results)
    return emitError(field.loc)
           << "'types' must look like `(T, _) -> any`, with T, any or _ for "
           << "each value and ... to repeat the last, got '" << text << "'";
  if ((operands->has(Slots::Any) &&
       (operands->has(Slots::Shared) || results->has(Slots::Shared))) ||
      (results->has(Slots::Any) && results->has(Slots::Shared)))
    return emitError(field.loc)
           << "'types' can mix T and any only as T for operands and any for "
           << "results, got '" << text << "'";
  rule.operands = *operands;
  rule.results = *results;
  return success();
}

namespace {

/// The fields of a mapping, by their keys in any letter case.
class Record {
public:
  static FailureOr<Record> get(ArrayRef<Field> fields,
                               ArrayRef<std::string> keys) {
    Record record;
    for (const Field &field : fields) {
      std::string key = StringRef(field.key).lower();
      if (!llvm::is_contained(keys, key))
        return emitError(field.loc)
               << "'" << field.key << "' is none of the keys that go here ("
               << llvm::join(keys, ", ") << ")" << suggest(key, keys);
      if (!record.fields.try_emplace(key, &field).second)
        return emitError(field.loc) << "'" << key << "' is given twice";
    }
    return record;
  }

  const Field *operator[](StringRef key) const { return fields.lookup(key); }

  /// Succeeds if the key is absent.
  LogicalResult read(StringRef key,
                     function_ref<LogicalResult(const Field &)> reader) const {
    const Field *field = fields.lookup(key);
    return field ? reader(*field) : success();
  }

  LogicalResult readName(StringRef key, std::string &name) const {
    return read(key, [&](const Field &field) -> LogicalResult {
      if (field.values.size() != 1 || field.values.front().empty())
        return emitError(field.loc) << "'" << key << "' must be one name";
      name = field.values.front();
      return success();
    });
  }

  /// Commas and spaces separate names, with or without brackets around them.
  SmallVector<std::string, 2> getNames(StringRef key) const {
    SmallVector<StringRef> names;
    if (const Field *field = fields.lookup(key))
      for (StringRef value : field->values)
        llvm::SplitString(value, names, ", \t");
    return {names.begin(), names.end()};
  }

private:
  llvm::StringMap<const Field *> fields;
};

} // namespace

/// Settles the rule's kind and class.
static LogicalResult readBehaviour(const Record &record, Rule &rule) {
  using enum Arithmetic;
  using Kind = Rule::Kind;
  struct Action {
    Arithmetic arithmetic = Other;
    PrecisionClass precisionClass = PrecisionClass::Follow;
    Kind kind = Kind::Computes;
  } action;
  auto readAction = [&](const Field &field) {
    return readWord<Action>(
        field,
        {{"contracts", {Other, PrecisionClass::Contraction}},
         {"moves", {Moves}},
         {"clamps", {Clamps}},
         {"adds", {Adds}},
         {"multiplies", {Multiplies}},
         {"divides", {Divides}},
         {"raises", {Raises}},
         {"sums", {Sums}},
         {"counts", {Counts}},
         {"oscillates", {Periodic}},
         {"forwards", {.kind = Kind::Forwards}}},
        action);
  };
  auto readRegions = [&](const Field &field) {
    return readWord<Kind>(field,
                          {{"combiner", Kind::Combines},
                           {"branches", Kind::Branches},
                           {"loop", Kind::Loops}},
                          action.kind);
  };
  if (failed(record.read("does", readAction)) ||
      failed(record.read("regions", readRegions)) ||
      failed(record.readName("constant", rule.constant)))
    return failure();

  rule.kind = rule.constant.empty() ? action.kind : Kind::Constant;
  rule.traits.arithmetic = action.arithmetic;
  PrecisionClass &chosen = rule.traits.precisionClass;
  if (rule.operands.has(Slots::Any))
    chosen = PrecisionClass::Tolerant;
  else if (rule.results.has(Slots::Any))
    chosen = PrecisionClass::Contraction;
  else if (action.precisionClass == PrecisionClass::Contraction)
    chosen = PrecisionClass::RoundingContraction;
  if (action.precisionClass == PrecisionClass::Contraction)
    rule.traits.bf16List = PrecisionList::White;
  return success();
}

static FailureOr<Rule> readRule(const Record &record, Location loc) {
  Rule rule{.loc = loc,
            .attributes = record.getNames("attributes"),
            .exceptions = record.getNames("unless")};
  auto readInto = [&](StringRef key, PrecisionList &list) {
    return record.read(
        key, [&](const Field &field) { return readList(field, list); });
  };
  if (failed(record.read(
          "types",
          [&](const Field &field) { return readTypes(field, rule); })) ||
      failed(readBehaviour(record, rule)) ||
      failed(readInto("list", rule.traits.bf16List)))
    return failure();
  rule.traits.fp16List = rule.traits.bf16List;
  if (failed(readInto("fp16_list", rule.traits.fp16List)))
    return failure();
  return rule;
}

/// A name without a dot is one of `dialect`'s.
static LogicalResult addRule(Policy &policy, StringRef name, StringRef dialect,
                             const Rule &rule) {
  static const llvm::Regex kName(
      "^[A-Za-z_][A-Za-z0-9_$]*(\\.[A-Za-z0-9_$]+)*$");
  for (StringRef part : {name, dialect})
    if (!part.empty() && !kName.match(part))
      return emitError(rule.loc)
             << "'" << part << "' is no name of an op or dialect";
  if (!name.contains('.') && dialect.empty())
    return emitError(rule.loc)
           << "'" << name << "' has no dialect; write DIALECT." << name
           << ", or give the file a 'dialect'";
  OperationName op(name.contains('.') ? name.str()
                                      : (dialect + "." + name).str(),
                   rule.loc.getContext());
  if (Dialect *loaded = op.getDialect();
      loaded && !op.isRegistered() && !loaded->allowsUnknownOperations())
    return emitError(rule.loc) << "there is no op '" << op << "'";
  if (!policy.rules.try_emplace(op, rule).second)
    return emitError(rule.loc) << "'" << op << "' has a rule already";
  return success();
}

static FailureOr<Policy> interpret(ArrayRef<Field> fields, Location loc) {
  FailureOr<Record> top =
      Record::get(fields, {"version", "dialect", "cast", "rules"});
  if (failed(top))
    return failure();
  for (StringRef key : {"version", "cast", "rules"})
    if (!(*top)[key])
      return emitError(loc) << "a policy needs the key '" << key << "'";
  std::string dialect;
  std::string cast;
  Policy policy;
  Rule casts{.loc = (*top)["cast"]->loc,
             .traits = {PrecisionClass::Cast, Arithmetic::Moves,
                        PrecisionList::Gray, PrecisionList::Gray},
             .operands = {.repeats = false},
             .results = {.repeats = false}};
  if (failed(verifyVersion(*(*top)["version"], kPolicyVersion)) ||
      failed(top->readName("dialect", dialect)) ||
      failed(top->readName("cast", cast)) ||
      failed(addRule(policy, cast, dialect, casts)))
    return failure();
  policy.cast = policy.rules.front().first;
  if (StringRef owner = policy.cast->getDialectNamespace();
      !policy.cast->getDialect() &&
      loc.getContext()->getDialectRegistry().getDialectAllocator(owner))
    return emitError(casts.loc)
           << "cannot cast with '" << *policy.cast << "', since the module "
           << "does not use the dialect '" << owner << "'";

  for (ArrayRef<Field> entry : (*top)["rules"]->records) {
    FailureOr<Record> record =
        Record::get(entry, {"ops", "types", "does", "list", "fp16_list",
                            "regions", "constant", "attributes", "unless"});
    if (failed(record))
      return failure();
    SmallVector<std::string, 2> names = record->getNames("ops");
    if (names.empty())
      return emitError(entry.empty() ? loc : entry.front().loc,
                       "a rule needs 'ops'");
    FailureOr<Rule> rule = readRule(*record, (*record)["ops"]->loc);
    if (failed(rule) || llvm::any_of(names, [&](StringRef name) {
          return failed(addRule(policy, name, dialect, *rule));
        }))
      return failure();
  }
  return policy;
}

FailureOr<Policy> Policy::read(StringRef name, Location loc) {
  if (name.empty())
    return Policy();
  MLIRContext *context = loc.getContext();
  bool isBuiltin = name.equals_insensitive("stablehlo");
  if (!isBuiltin && !llvm::sys::fs::exists(name))
    return emitError(loc) << "the policy '" << name
                          << "' is neither a file nor stablehlo";
  FailureOr<std::string> text =
      isBuiltin ? kStableHLO.str() : readText(name, /*maxMiB=*/1, context);
  if (failed(text))
    return failure();
  FailureOr<std::vector<Field>> fields =
      parseFields(*text, name, context, /*listOfRecords=*/"rules");
  if (failed(fields))
    return failure();
  return interpret(*fields, FileLineColLoc::get(context, name, 1, 1));
}

const Rule *Policy::lookup(Operation *op) const {
  const auto *found = rules.find(op->getName());
  return found == rules.end() || isa<PrecisionOpInterface>(op) ? nullptr
                                                               : &found->second;
}

/// What the rule expects, if `op` does not have it.
static StringRef findMisfit(Operation *op, const Rule &rule) {
  if (!rule.operands.admits(op->getNumOperands()) ||
      !rule.results.admits(op->getNumResults()))
    return "another number of operands or results";
  if (rule.kind == Rule::Kind::Constant)
    return op->getNumResults() == 1 && op->getNumOperands() == 0 &&
                   op->hasAttr(rule.constant)
               ? ""
               : "one result, no operand, and the attribute in 'constant'";
  if (rule.kind == Rule::Kind::Computes || rule.kind == Rule::Kind::Forwards)
    return op->getNumRegions() == 0 || !rule.operands.has(Slots::Shared)
               ? ""
               : "no region, since it has no 'regions'";
  bool hasBodies = op->getNumRegions() > 0 &&
                   llvm::all_of(op->getRegions(), [](Region &region) {
                     return region.hasOneBlock() && !region.front().empty();
                   });
  return hasBodies ? "" : "regions of one block each";
}

LogicalResult Policy::verify(ModuleOp module) const {
  if (rules.empty())
    return success();
  WalkResult walk = module.walk([&](Operation *op) {
    const Rule *rule = lookup(op);
    StringRef misfit = rule ? findMisfit(op, *rule) : "";
    if (misfit.empty())
      return WalkResult::advance();
    InFlightDiagnostic error = emitError(op->getLoc())
                               << "the policy's rule for '" << op->getName()
                               << "' expects " << misfit << "; it has "
                               << op->getNumOperands() << " operands, "
                               << op->getNumResults() << " results and "
                               << op->getNumRegions() << " regions";
    error.attachNote(rule->loc) << "this is the rule";
    return WalkResult::interrupt();
  });
  return failure(walk.wasInterrupted());
}
