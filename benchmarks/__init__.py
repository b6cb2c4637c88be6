"""Scripts that produce every figure in BENCHMARK.md."""
