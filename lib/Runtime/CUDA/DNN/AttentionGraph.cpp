// cuDNN matches these graphs as patterns, so the operations, their order and
// the types and strides even of virtual tensors are those that NVIDIA's
// cudnn-frontend 1.18 arrives at. An equivalent graph may find no engine.

#include "Runtime/CUDA/DNN/AttentionGraph.h"

#include <limits>

namespace tuner::runtime::cuda::dnn {

constexpr ElementType kF32 = ElementType::F32;

namespace {

/// All tensors have the axes batch, head, row and column.
class AttentionBuilder {
public:
  explicit AttentionBuilder(const FusedAttention &attention)
      : attention(attention),
        queries(describeHeads(attention.queries, attention.heads,
                              attention.keySize)),
        keys(describeHeads(attention.keys, attention.keyHeads,
                           attention.keySize)),
        values(describeHeads(attention.keys, attention.keyHeads,
                             attention.valueSize)),
        outputs(describeHeads(attention.queries, attention.heads,
                              attention.valueSize)),
        scores(describeMatrices(attention.queries, attention.keys)),
        rows(describeMatrices(attention.queries, 1)) {}

  Graph buildForward() && {
    const Tensor query = graph.addOperand(queries);
    const Tensor transposedKey = graph.addOperand(keys.transpose(2, 3));
    const Tensor value = graph.addOperand(values);
    const Tensor output = graph.addOperand(outputs);
    const Tensor logSumExp = graph.addOperand(rows);

    const Tensor score = hideFuture(
        computeScores(query, transposedKey, graph.addScalar(attention.scale)));
    const Tensor maximum =
        graph.reduce(CUDNN_REDUCE_TENSOR_MAX, score, graph.addVirtual(rows));
    const Tensor weight = graph.pointwise(
        CUDNN_POINTWISE_EXP,
        {graph.pointwise(CUDNN_POINTWISE_SUB, {score, maximum})});
    const Tensor sum =
        graph.reduce(CUDNN_REDUCE_TENSOR_ADD, weight, graph.addVirtual(rows));
    graph.pointwise(CUDNN_POINTWISE_ADD,
                    {maximum, graph.pointwise(CUDNN_POINTWISE_LOG, {sum})},
                    logSumExp);
    graph.matmul(
        graph.pointwise(CUDNN_POINTWISE_DIV, {weight, sum}, attention.element),
        value, output);
    return std::move(graph);
  }

  Graph buildBackward(QuerySum sum) && {
    const Tensor query = graph.addOperand(queries);
    const Tensor transposedKey = graph.addOperand(keys.transpose(2, 3));
    const Tensor transposedValue = graph.addOperand(values.transpose(2, 3));
    const Tensor output = graph.addOperand(outputs);
    const Tensor logSumExp = graph.addOperand(rows);
    const Tensor outputGradient = graph.addOperand(outputs);
    const Tensor queryGradient = graph.addOperand(queries);
    const Tensor keyGradient = graph.addOperand(keys);
    const Tensor valueGradient = graph.addOperand(values);
    const Tensor mean = graph.addOperand(rows);
    const Tensor scale = graph.addScalar(attention.scale);

    computeMean(outputGradient, output, mean);
    const Tensor probability = graph.pointwise(
        CUDNN_POINTWISE_EXP,
        {hideFuture(graph.pointwise(
            CUDNN_POINTWISE_SUB,
            {computeScores(query, transposedKey, scale), logSumExp}))});
    sumOverQueries(probability, outputGradient, valueGradient);

    Tensor gradient =
        graph.matmul(outputGradient, transposedValue, graph.addVirtual(scores));
    gradient = graph.pointwise(CUDNN_POINTWISE_SUB, {gradient, mean});
    gradient = graph.pointwise(CUDNN_POINTWISE_MUL, {gradient, probability});
    gradient = graph.pointwise(CUDNN_POINTWISE_MUL, {gradient, scale});
    sumOverQueries(gradient, query, keyGradient);

    const Tensor key = graph.transpose(transposedKey, kF32);
    if (sum == QuerySum::Ordered) {
      graph.matmul(gradient, key, queryGradient);
    } else {
      const Tensor total = graph.addOperand(
          describeMatrices(attention.queries, attention.keySize));
      graph.pointwise(CUDNN_POINTWISE_IDENTITY,
                      {graph.matmul(gradient, key, total)}, queryGradient);
    }
    return std::move(graph);
  }

private:
  /// Our `[batch, positions, heads, size]`.
  Layout describeHeads(int64_t positions, int64_t heads, int64_t size) const {
    return Layout::rowMajor(attention.element,
                            {attention.batch, positions, heads, size})
        .transpose(1, 2);
  }

  /// An f32 matrix for each head of the query.
  Layout describeMatrices(int64_t height, int64_t width) const {
    return Layout::rowMajor(kF32,
                            {attention.batch, attention.heads, height, width});
  }

  Tensor computeScores(const Tensor &query, const Tensor &transposedKey,
                       const Tensor &scale) {
    Tensor score = graph.pointwise(
        CUDNN_POINTWISE_MUL,
        {graph.matmul(query, transposedKey, graph.addVirtual(scores)), scale});
    if (!attention.biasShape)
      return score;
    return graph.pointwise(
        CUDNN_POINTWISE_ADD,
        {score, graph.addOperand(Layout::rowMajor(attention.element,
                                                  *attention.biasShape))});
  }

  Tensor hideFuture(const Tensor &score) {
    if (!attention.causal)
      return score;
    const Tensor isVisible = graph.pointwise(
        CUDNN_POINTWISE_CMP_GE, {graph.index(score, 2), graph.index(score, 3)},
        ElementType::Bool);
    return graph.pointwise(
        CUDNN_POINTWISE_BINARY_SELECT,
        {score, graph.addScalar(-std::numeric_limits<float>::infinity()),
         isVisible});
  }

  /// The mean of the gradients of a query's probabilities, weighted by them.
  void computeMean(const Tensor &outputGradient, const Tensor &output,
                   const Tensor &mean) {
    Layout products = describeMatrices(attention.queries, attention.valueSize);
    products.strides[2] = outputs.strides[2];
    const Tensor sum = graph.reduce(CUDNN_REDUCE_TENSOR_ADD,
                                    graph.pointwise(CUDNN_POINTWISE_MUL,
                                                    {outputGradient, output},
                                                    graph.addVirtual(products)),
                                    graph.addVirtual(rows));
    // The factor is the share that dropout keeps.
    graph.pointwise(CUDNN_POINTWISE_MUL, {sum, graph.addScalar(1)}, mean);
  }

  /// Adds up `weights' * terms` over the heads that share one of the result.
  void sumOverQueries(const Tensor &weights, const Tensor &terms,
                      const Tensor &result) {
    const Tensor transposed = graph.transpose(weights, attention.element);
    if (attention.heads == attention.keyHeads) {
      graph.matmul(transposed, terms, result);
      return;
    }
    const Tensor eachHead =
        graph.addVirtual(describeMatrices(attention.keys, terms.layout.dims[3])
                             .withElement(attention.element));
    graph.reduce(CUDNN_REDUCE_TENSOR_ADD,
                 graph.matmul(transposed, terms, eachHead), result);
  }

  const FusedAttention &attention;
  const Layout queries, keys, values, outputs, scores, rows;
  Graph graph;
};

} // namespace

Graph buildForward(const FusedAttention &attention) {
  return AttentionBuilder(attention).buildForward();
}

Graph buildBackward(const FusedAttention &attention, QuerySum sum) {
  return AttentionBuilder(attention).buildBackward(sum);
}

} // namespace tuner::runtime::cuda::dnn
