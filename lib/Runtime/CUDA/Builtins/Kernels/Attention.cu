// Attention and its gradient, a tile of scores at a time. A block computes one
// tile of a result from start to end, so the gradient computes each score three
// times, and needs neither the scores in memory nor atomics.

#include "Runtime/CUDA/Builtins/Kernels/Tile.cuh"

namespace tuner::runtime::cuda {
namespace {

/// The tile of a result that a block computes.
struct Job {
  int64_t batch, head, firstRow, firstColumn;

  TUNER_DEVICE Job(const AttentionArguments &args, int64_t heads)
      : batch(blockIdx.x) {
    firstColumn = takeDigit(batch, args.columnTiles) * kTile;
    firstRow = takeDigit(batch, args.rowTiles) * kTile;
    head = takeDigit(batch, heads);
  }
};

/// Where a tile of queries of one head meets a tile of keys.
struct Pair {
  const AttentionArguments &args;
  int64_t batch, head, keyHead, firstQuery, firstKey;

  /// Starts at the first keys.
  static TUNER_DEVICE Pair ofQueries(const AttentionArguments &args,
                                     const Job &job) {
    return {args,         job.batch,
            job.head,     job.head / (args.heads / args.keyHeads),
            job.firstRow, 0};
  }

  TUNER_DEVICE int countQueries() const {
    return clampToTile(args.queries - firstQuery);
  }
  TUNER_DEVICE int countKeys() const {
    return clampToTile(args.visibleKeys - firstKey);
  }
  /// Whether there are keys here, and a causal mask does not hide them all.
  TUNER_DEVICE bool hasKeys() const {
    return firstKey < args.visibleKeys &&
           (!args.causal || firstKey <= firstQuery);
  }
  /// The place of one of the tile's queries in `[B, H, S]`.
  TUNER_DEVICE int64_t locateRow(int query) const {
    return (batch * args.heads + head) * args.queries + firstQuery + query;
  }

  /// The rows of the queries in a tensor of `[B, S, H, size]`.
  TUNER_DEVICE Slab atQueries(Floats floats, int64_t size) const {
    return {floats,
            ((batch * args.queries + firstQuery) * args.heads + head) * size,
            args.heads * size, size, countQueries()};
  }
  /// The rows of the keys in a tensor of `[B, T, G, size]`.
  TUNER_DEVICE Slab atKeys(Floats floats, int64_t size) const {
    return {floats,
            ((batch * args.keys + firstKey) * args.keyHeads + keyHead) * size,
            args.keyHeads * size, size, countKeys()};
  }

  /// Multiplies the rows of the queries by those of the keys. The result has a
  /// row for each query, or `ByKey` for each key.
  template <bool ByKey>
  TUNER_DEVICE Tile multiply(Panels &panels, Floats ofQueries, Floats ofKeys,
                             int64_t size) const {
    const Slab queries = atQueries(ofQueries, size);
    const Slab keys = atKeys(ofKeys, size);
    return multiplyTransposed(panels, ByKey ? keys : queries,
                              ByKey ? queries : keys);
  }

  template <typename T>
  TUNER_DEVICE T read(const Broadcast<T> &tensor, int query, int key) const {
    return tensor.data[batch * tensor.strides[0] + head * tensor.strides[1] +
                       (firstQuery + query) * tensor.strides[2] +
                       (firstKey + key) * tensor.strides[3]];
  }

  /// Those that are hidden, or past the end of either axis, are -inf.
  template <bool ByKey>
  TUNER_DEVICE Tile computeScores(Panels &panels) const {
    Tile scores = multiply<ByKey>(panels, args.query, args.key, args.keySize);
    const bool isDiagonal = args.causal && firstKey == firstQuery;
    forEachElement([&](int i, int j) {
      const int query = ByKey ? getTileColumn(j) : getTileRow(i);
      const int key = ByKey ? getTileRow(i) : getTileColumn(j);
      float &score = scores[i][j];
      if (query >= countQueries() || key >= countKeys() ||
          (isDiagonal && key > query) ||
          (args.mask.data && !read(args.mask, query, key))) {
        score = kMinusInfinity;
        return;
      }
      score *= args.scale;
      if (args.bias.data)
        score += read(args.bias, query, key);
    });
    return scores;
  }
};

} // namespace

/// `exp(score - shift)`, which is 0 for a query that sees nothing.
static TUNER_DEVICE float exponentiate(float score, float shift) {
  return __expf(score - (shift == kMinusInfinity ? 0 : shift));
}

static TUNER_DEVICE float invertUnlessZero(float sum) {
  return sum == 0 ? 0 : 1 / sum;
}

/// Whether this thread is the one that writes what is known of a whole row.
static TUNER_DEVICE bool ownsRow(const Pair &pair, int i) {
  return getTileColumn(0) == 0 && getTileRow(i) < pair.countQueries();
}

/// Keeps the sums relative to the largest score so far.
TUNER_KERNEL void attend(const __grid_constant__ AttentionArguments args) {
  __shared__ Panels panels;
  const Job job(args, args.heads);
  Pair pair = Pair::ofQueries(args, job);
  Tile output{};
  float maxima[kPatch];
  float sums[kPatch] = {};
  forEachLine([&](int i) { maxima[i] = kMinusInfinity; });

  for (; pair.hasKeys(); pair.firstKey += kTile) {
    Tile weights = pair.computeScores<false>(panels);
    forEachLine([&](int i) {
      float maximum = maxima[i];
      forEachLine([&](int j) { maximum = fmaxf(maximum, weights[i][j]); });
      maximum = combineLanes<kRowLanes>(
          maximum, [](float a, float b) { return fmaxf(a, b); });
      const float decay = exponentiate(maxima[i], maximum);
      maxima[i] = maximum;
      sums[i] *= decay;
      forEachLine([&](int j) {
        weights[i][j] = exponentiate(weights[i][j], maximum);
        sums[i] += weights[i][j];
        output[i][j] *= decay;
      });
    });
    addProduct(
        output, panels, weights, pair.countQueries(),
        pair.atKeys(args.value, args.valueSize).dropColumns(job.firstColumn));
  }

  forEachLine([&](int i) {
    const float sum = sumLanes<kRowLanes>(sums[i]);
    const float factor = invertUnlessZero(sum);
    forEachLine([&](int j) { output[i][j] *= factor; });
    if (job.firstColumn == 0 && ownsRow(pair, i))
      args.logSumExp[pair.locateRow(getTileRow(i))] = maxima[i] + logf(sum);
  });
  store(
      pair.atQueries(args.output, args.valueSize).dropColumns(job.firstColumn),
      output);
}

/// Beside huge scores the logarithm is lost to rounding, so logsumexp serves
/// only as the shift, and each row is normalised anew.
TUNER_KERNEL void
summarizeRows(const __grid_constant__ AttentionArguments args) {
  __shared__ Panels panels;
  Pair pair = Pair::ofQueries(args, Job(args, args.heads));
  float sums[kPatch] = {};
  float weightedSums[kPatch] = {};
  for (; pair.hasKeys(); pair.firstKey += kTile) {
    const Tile scores = pair.computeScores<false>(panels);
    const Tile gradients =
        pair.multiply<false>(panels, args.output, args.value, args.valueSize);
    forEachLine([&](int i) {
      if (getTileRow(i) >= pair.countQueries())
        return;
      const float shift = args.logSumExp[pair.locateRow(getTileRow(i))];
      forEachLine([&](int j) {
        const float weight = exponentiate(scores[i][j], shift);
        sums[i] += weight;
        weightedSums[i] = fmaf(weight, gradients[i][j], weightedSums[i]);
      });
    });
  }
  forEachLine([&](int i) {
    const float factor = invertUnlessZero(sumLanes<kRowLanes>(sums[i]));
    const float mean = factor * sumLanes<kRowLanes>(weightedSums[i]);
    if (ownsRow(pair, i))
      args.summaries[pair.locateRow(getTileRow(i))] = {factor, mean};
  });
}

/// Returns the gradient of a tile's scores, and sets its probabilities. Neither
/// means anything past the last query.
template <bool ByKey>
static TUNER_DEVICE Tile differentiate(Panels &panels, const Pair &pair,
                                       Tile &probabilities) {
  const AttentionArguments &args = pair.args;
  probabilities = pair.computeScores<ByKey>(panels);
  Tile gradients =
      pair.multiply<ByKey>(panels, args.output, args.value, args.valueSize);
  forEachLine([&](int q) {
    const int query = ByKey ? getTileColumn(q) : getTileRow(q);
    if (query >= pair.countQueries())
      return;
    const float shift = args.logSumExp[pair.locateRow(query)];
    const RowSummary summary = args.summaries[pair.locateRow(query)];
    forEachLine([&](int k) {
      float &probability = ByKey ? probabilities[k][q] : probabilities[q][k];
      float &gradient = ByKey ? gradients[k][q] : gradients[q][k];
      probability = exponentiate(probability, shift) * summary.factor;
      gradient = probability * (gradient - summary.mean);
    });
  });
  return gradients;
}

/// Writes any gradient of the scores too, but not in tiles that are hidden.
TUNER_KERNEL void
computeQueryGradient(const __grid_constant__ AttentionArguments args) {
  __shared__ Panels panels;
  const Job job(args, args.heads);
  Pair pair = Pair::ofQueries(args, job);
  Tile sums{};
  for (; pair.hasKeys(); pair.firstKey += kTile) {
    Tile probabilities;
    const Tile gradients = differentiate<false>(panels, pair, probabilities);
    if (args.scoreGradient && job.firstColumn == 0)
      store({{args.scoreGradient, FloatType::F32},
             pair.locateRow(0) * args.keys + pair.firstKey,
             args.keys,
             pair.countKeys(),
             pair.countQueries()},
            gradients);
    addProduct(
        sums, panels, gradients, pair.countQueries(),
        pair.atKeys(args.key, args.keySize).dropColumns(job.firstColumn));
  }
  store(pair.atQueries(args.queryGradient, args.keySize)
            .dropColumns(job.firstColumn),
        sums, args.scale);
}

TUNER_KERNEL void
computeKeyAndValueGradients(const __grid_constant__ AttentionArguments args) {
  __shared__ Panels panels;
  const Job job(args, args.keyHeads);
  const int64_t groupSize = args.heads / args.keyHeads;
  Pair pair{args, job.batch, job.head * groupSize, job.head, 0, job.firstRow};
  Tile keySums{};
  Tile valueSums{};
  for (; pair.head < (job.head + 1) * groupSize; ++pair.head)
    for (pair.firstQuery = args.causal ? pair.firstKey : 0;
         pair.firstQuery < args.queries; pair.firstQuery += kTile) {
      Tile probabilities;
      const Tile gradients = differentiate<true>(panels, pair, probabilities);
      addProduct(valueSums, panels, probabilities, pair.countKeys(),
                 pair.atQueries(args.output, args.valueSize)
                     .dropColumns(job.firstColumn));
      addProduct(keySums, panels, gradients, pair.countKeys(),
                 pair.atQueries(args.query, args.keySize)
                     .dropColumns(job.firstColumn));
    }
  store(
      pair.atKeys(args.keyGradient, args.keySize).dropColumns(job.firstColumn),
      keySums, args.scale);
  store(pair.atKeys(args.valueGradient, args.valueSize)
            .dropColumns(job.firstColumn),
        valueSums);
}

} // namespace tuner::runtime::cuda
